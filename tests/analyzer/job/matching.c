/* Ranks that disagree on a call, leave one out, or left no trace. */
#include "tests/analyzer/job/ranks.h"

static const struct trace_collective usual = {STREAM_A, .count = 256, .communicator = WORLD,
                                              .kind = TRACE_REDUCE, .type = FLOAT32};

static const struct {
    struct trace_collective odd;
    const char *what;
} differences[] = {
    {{.count = 256, .kind = TRACE_BROADCAST, .type = FLOAT32}, "operation"},
    {{.count = 128, .kind = TRACE_REDUCE, .type = FLOAT32}, "count"},
    {{.count = 256, .kind = TRACE_REDUCE}, "type"},
    {{.count = 256, .kind = TRACE_REDUCE, .type = FLOAT32, .peer = 1}, "root"},
    {{.count = 256, .kind = TRACE_REDUCE, .type = FLOAT32, .reduction = 2}, "reduction"},
};

/* The odd rank's trace comes first, so that its call is the one that the others are compared with. */
TABLE_TEST(the_minority_is_at_fault_even_in_a_job_that_ran_to_its_end, differences)
{
    g_autofree char *message =
        g_strdup_printf("rank 0 disagrees with ranks 1-3 on the %s of call #2", differences[row].what);

    new_job(4);
    for (unsigned rank = 0; rank < 4; rank++) {
        struct trace_collective second = rank ? usual : differences[row].odd;

        second.communicator = WORLD;
        second.stream = STREAM_A;
        begin_rank(rank);
        nccl_call(usual);
        nccl_call(second);
        nccl_call(second);
        sync_context();
        rank_exits();
    }
    assert_job_findings(MISMATCH);
    assert_job_says("message", message);
    assert_job_says("sites/1/place", "ranks 1-3");
    ck_assert_int_eq(number_at(report_on_job_traces(), "findings/0/ranks/0"), 0);
}

static void skip_one_reduction(unsigned size, unsigned odd_rank)
{
    new_job(size);
    for (unsigned rank = 0; rank < size; rank++) {
        begin_rank(rank);
        if (rank != odd_rank)
            all_reduce(WORLD, STREAM_A);
        nccl_call(usual);
        never_returns(sync_context());
        rank_is_killed(60 * SECONDS);
    }
}

TEST(the_hang_that_follows_a_skipped_call_is_no_second_finding)
{
    skip_one_reduction(3, 2);
    assert_job_findings(MISMATCH);
    assert_job_says("why", "The call of rank 2 is the others' next one");
}

TEST(ranks_in_one_state_print_as_one_group)
{
    skip_one_reduction(MOST_RANKS, 5);
    const char *text = cudatrace("analyze", job_folder()).output;

    assert_contains(text, "synthetic, ranks 0-4, 6-31, did not exit cleanly\n  they stand at the same place");
    assert_contains(text, "  synthetic, ranks 0-31: ");
    ck_assert_ptr_null(strstr(text, "rank 17"));
}

TEST(the_page_draws_ranks_against_calls)
{
    skip_one_reduction(4, 2);
    const char *page = cudatrace("analyze", "--format", "html", job_folder()).output;
    const char *data = strstr(page, "id=\"data\">") + strlen("id=\"data\">");
    json_t *grid = json_at(json_loads(data, JSON_DISABLE_EOF_CHECK, NULL), "findings/0/grid");

    ck_assert_str_eq(text_at(grid, "rows/0/ranks"), "ranks 0-1, 3");
    ck_assert_str_eq(text_at(grid, "rows/0/cells/0"), "all-reduce of 256 float32 by sum");
    ck_assert_str_eq(text_at(grid, "rows/1/cells/0"), "reduce of 256 float32 by sum with root 0");
    ck_assert(json_is_true(json_at(grid, "rows/1/odd")) && json_is_false(json_at(grid, "rows/0/odd")));
}

TEST(a_timeline_holds_every_rank_and_marks_each_side)
{
    skip_one_reduction(2, 1);
    const char *text = cudatrace("timeline", "-o", "-", job_folder()).output;

    ck_assert_ptr_nonnull(json_loads(text, 0, NULL));
    assert_contains(text, "rank 0: synthetic: host threads");
    assert_contains(text, "rank 1: Streams");
    assert_contains(text, "error: collective-mismatch (odd)");
    assert_contains(text, "error: collective-mismatch (others)");
}

TEST(summary_and_dump_show_collectives)
{
    skip_one_reduction(2, 1);
    g_autofree char *trace = g_build_filename(job_folder(), "0.101.ctrace", NULL);

    assert_contains(cudatrace("summary", trace).output, "all-reduce on communicator 100000, as rank 0 of 2");
    assert_contains(cudatrace("dump", trace).output,
                    "communicator=100000, rank=0, ranks=2, number=2, count=256");
}

TEST(rings_that_wrapped_at_different_points_agree)
{
    new_job(3);
    for (unsigned rank = 0; rank < 3; rank++) {
        begin_rank(rank);
        for (unsigned step = 1; step <= 9; step++) {
            nccl_call(usual)->collective.count = step;
            if (step == (rank + 1) % 3 * 4 + 1)
                wrap_here();
        }
        sync_context();
        rank_exits();
    }
    assert_job_findings(CLEAN);
}

static void send_twice(unsigned receives, uint64_t second_count, bool sender_waits)
{
    new_job(2);
    begin_rank(0);
    transfer(TRACE_SEND, 1, STREAM_A);
    transfer(TRACE_SEND, 1, STREAM_A);
    if (sender_waits)
        sync_context();
    rank_exits();
    begin_rank(1);
    for (unsigned i = 0; i < receives; i++)
        transfer(TRACE_RECEIVE, 0, STREAM_A)->collective.count = i ? second_count : 256;
    sync_context();
    rank_exits();
}

TEST(a_receive_must_match_its_send)
{
    send_twice(2, 256, true);
    assert_job_findings(CLEAN);
    send_twice(2, 512, true);
    assert_job_findings(MISMATCH);
    assert_job_says("message", "receive #2 of rank 1 differs from the send of rank 0 in its count");
}

TEST(a_send_that_nobody_receives_is_an_error_once_it_was_awaited)
{
    send_twice(1, 0, true);
    assert_job_findings(MISSING);
    assert_job_says("message", "rank 1 ended without matching send #2");
    send_twice(0, 0, false);
    assert_job_findings("warning collective/missing-collective");
}

TEST(an_abort_with_nothing_in_flight_is_an_ordinary_end)
{
    new_job(2);
    for (unsigned rank = 0; rank < 2; rank++) {
        begin_rank(rank);
        if (rank == 0)
            transfer(TRACE_SEND, 1, STREAM_A);
        sync_context();
        manage(TRACE_ABORT, WORLD);
        rank_exits();
    }
    assert_job_findings(MISSING);
}

TEST(a_trace_that_stopped_early_proves_no_missing_call)
{
    new_job(2);
    begin_rank(0);
    transfer(TRACE_SEND, 1, STREAM_A);
    sync_context();
    rank_exits();
    begin_rank(1);
    program_header()->flags |= TRACE_FILE_STOPPED;
    rank_exits();
    assert_job_findings(CLEAN);
}

static void write_ranks(unsigned size, unsigned count)
{
    new_job(size);
    for (unsigned rank = 0; rank < count; rank++) {
        begin_rank(2 * rank);
        all_reduce(WORLD, STREAM_A);
        sync_context();
        rank_exits();
    }
}

TEST(a_rank_without_a_trace_is_named_and_makes_the_check_incomplete)
{
    write_ranks(6, 2);
    struct outcome outcome = cudatrace("analyze", job_folder());

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.output, "ranks 1, 3-5 of 6, which left no trace\n");
}

TEST(one_trace_that_was_named_is_judged_alone)
{
    write_ranks(6, 1);
    struct outcome outcome = cudatrace("analyze", g_build_filename(job_folder(), "0.101.ctrace", NULL));

    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.output, "ranks 1-5 of 6, whose traces were not given");
}

TEST(two_runs_with_one_fixed_id_are_not_compared)
{
    new_job(2);
    for (unsigned run = 0; run < 4; run++) {
        begin_rank(run % 2);
        program_header()->pid += 10 * run;
        nccl_call(usual)->collective.count = 1 + run / 2;
        rank_exits();
    }
    assert_job_findings(CLEAN);
    assert_contains(cudatrace("analyze", job_folder()).errors, "two processes hold one rank");
}

TEST(a_trace_that_is_given_twice_counts_once)
{
    skip_one_reduction(2, 1);
    g_autofree char *trace = g_build_filename(job_folder(), "0.101.ctrace", NULL);
    const char *text = cudatrace("analyze", job_folder(), packed_copy(trace, NULL)).output;

    assert_contains(text, "rank 1 disagrees with rank 0 ");
}

static const struct {
    bool has_barrier;
    const char *findings;
} barriers[] = {{true, CLEAN}, {false, RACE}};

TABLE_TEST(a_collective_orders_the_gpus_of_one_process, barriers)
{
    struct trace_communicator second = {
        {{sizeof second / 8, .type = TRACE_COMMUNICATOR}, COMMUNICATOR_COUNT}, (uint64_t)WORLD << 60, 1, 2};
    struct trace_collective call = {STREAM_A, .count = 1, .communicator = WORLD, .kind = TRACE_ALL_REDUCE};

    new_job(2);
    begin_rank(0);
    add_definition(&second.head);
    if (barriers[row].has_barrier)
        fill(BUFFER, STREAM_A);
    nccl_call(call);
    if (!barriers[row].has_barrier)
        fill(BUFFER, STREAM_A);
    in_context(SECOND_GPU);
    create_stream(call.stream = NEW_STREAM, CU_STREAM_NON_BLOCKING);
    struct call *entered = nccl_call(call);

    entered->collective.communicator = second.head.id;
    entered->collective.sequence = 1;
    copy_async(OTHER_BUFFER, BUFFER, NEW_STREAM);
    rank_exits();
    assert_job_findings(barriers[row].findings);
}
