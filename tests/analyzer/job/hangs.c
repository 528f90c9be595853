/* The wait-for graph: deadlocks, the rank that the others wait for, and jobs that are only slow. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/job/ranks.h"
#include "trace/progress.h"

enum {
    REMOTE_ERROR = 6
};

static void use_in_opposite_orders(uint64_t second_stream, bool waits_between, uint64_t time)
{
    new_job(2);
    for (unsigned rank = 0; rank < 2; rank++) {
        begin_rank(rank);
        all_reduce(rank ? TWIN : WORLD, STREAM_A);
        if (!waits_between)
            all_reduce(rank ? WORLD : TWIN, second_stream);
        never_returns(sync_context());
        rank_is_killed(time);
    }
}

TEST(a_cycle_through_host_waits_is_told_step_by_step)
{
    use_in_opposite_orders(STREAM_A, true, 2 * SECONDS);
    assert_job_findings(DEADLOCK);
    assert_job_says("why", "(2) Rank 1 does not get that far: its thread waits for step 3.");
    assert_job_says("why", "(4) Rank 0 does not get that far: its thread waits for step 1.");
    assert_job_says("sites/1/call", "cuCtxSynchronize");
    assert_job_says("sites/2/place", "rank 1");
}

TEST(a_thread_that_has_just_begun_to_wait_proves_nothing)
{
    use_in_opposite_orders(STREAM_A, true, SECONDS / 10);
    assert_job_findings(CLEAN);
}

TEST(without_a_heartbeat_a_cycle_still_counts_and_the_times_are_not_checked)
{
    use_in_opposite_orders(STREAM_A, true, 0);
    assert_job_findings(DEADLOCK);
    assert_contains(cudatrace("analyze", job_folder()).output, "how long ranks waited for collectives");
}

TEST(a_cycle_on_the_streams_alone_needs_no_time_to_show)
{
    use_in_opposite_orders(STREAM_A, false, 0);
    assert_job_findings(DEADLOCK);
}

TEST(opposite_orders_on_separate_streams_are_suspected_only_once_they_hang)
{
    use_in_opposite_orders(STREAM_B, false, 2 * SECONDS);
    assert_job_findings(CLEAN);
    use_in_opposite_orders(STREAM_B, false, 60 * SECONDS);
    assert_job_findings("warning collective/collective-deadlock");
}

static const bool is_inside_nccl[] = {false, true};

TABLE_TEST(a_call_that_waits_for_the_whole_gpu_can_close_a_cycle, is_inside_nccl)
{
    new_job(2);
    begin_rank(0);
    all_reduce(WORLD, STREAM_A);
    if (is_inside_nccl[row])
        enter_nccl((struct trace_collective){STREAM_B, .count = 256, .communicator = TWIN,
                                             .kind = TRACE_ALL_REDUCE, .type = FLOAT32});
    never_returns(release(OTHER_BUFFER));
    rank_is_killed(60 * SECONDS);
    begin_rank(1);
    all_reduce(TWIN, STREAM_A);
    all_reduce(WORLD, STREAM_A);
    never_returns(sync_context());
    rank_is_killed(60 * SECONDS);
    assert_job_findings(DEADLOCK);
}

TEST(a_cycle_may_pass_through_an_event)
{
    new_job(2);
    for (unsigned rank = 0; rank < 2; rank++) {
        begin_rank(rank);
        all_reduce(rank ? TWIN : WORLD, STREAM_A);
        record_on(EVENT, STREAM_A);
        wait_event(STREAM_B, EVENT);
        all_reduce(rank ? WORLD : TWIN, STREAM_B);
        rank_is_killed(0);
    }
    assert_job_findings(DEADLOCK);
}

static void exchange(enum trace_collective_kind first, bool is_grouped, uint64_t time)
{
    new_job(2);
    for (int rank = 0; rank < 2; rank++) {
        struct trace_collective call = {
            STREAM_A,      .count = 1,    .communicator = WORLD,
            .peer = !rank, .kind = first, .flags = is_grouped ? TRACE_COLLECTIVE_GROUPED : 0};

        begin_rank(rank);
        struct call *entered = is_grouped ? enter_nccl(call) : nccl_call(call);

        call.kind = first == TRACE_SEND ? TRACE_RECEIVE : TRACE_SEND;
        if (is_grouped) {
            call.batch = entered->collective.batch;
            enter_nccl(call);
            enter_nccl((struct trace_collective){.kind = TRACE_GROUP_END});
            nccl_kernel(entered, STREAM_A);
            leave_nccl(0);
        } else {
            nccl_call(call);
        }
        never_returns(sync_context());
        rank_is_killed(time);
    }
}

TEST(the_transfers_of_one_group_overlap)
{
    exchange(TRACE_RECEIVE, false, 0);
    assert_job_findings(DEADLOCK);
    exchange(TRACE_RECEIVE, true, 60 * SECONDS);
    assert_job_findings(CLEAN);
}

TEST(sends_may_end_in_a_buffer_so_their_cycle_must_last)
{
    exchange(TRACE_SEND, false, 2 * SECONDS);
    assert_job_findings(CLEAN);
    exchange(TRACE_SEND, false, 60 * SECONDS);
    assert_job_findings(DEADLOCK);
}

TEST(ranks_may_deadlock_inside_nccl_while_they_connect)
{
    new_job(2);
    for (int rank = 0; rank < 2; rank++) {
        begin_rank(rank);
        enter_nccl((struct trace_collective){STREAM_A, .count = 1, .communicator = WORLD, .peer = !rank,
                                             .kind = TRACE_SEND});
        rank_is_killed(60 * SECONDS);
    }
    assert_job_findings(DEADLOCK);
}

/* Leaves the last rank to the caller, one call behind the others. */
static void wait_for_last_rank(unsigned size, uint64_t time)
{
    new_job(size);
    for (unsigned rank = 0; rank < size; rank++) {
        begin_rank(rank);
        all_reduce(WORLD, STREAM_A);
        sync_stream(STREAM_A);
        if (rank + 1 == size)
            return;
        all_reduce(WORLD, STREAM_A);
        never_returns(sync_context());
        rank_is_killed(time);
    }
}

TEST(the_rank_that_others_have_long_waited_for_is_named_with_its_last_call)
{
    wait_for_last_rank(4, 8 * SECONDS);
    rank_is_killed(8 * SECONDS);
    assert_job_findings(STALLED);
    assert_job_says(
        "message",
        "rank 3 has not called all-reduce #2 on communicator 100000, in which ranks 0-2 waited for 8.0 s");
    assert_job_says("sites/0/call", "cuStreamSynchronize");
}

TEST(a_short_wait_is_no_stall)
{
    wait_for_last_rank(4, 3 * SECONDS);
    rank_is_killed(3 * SECONDS);
    assert_job_findings(CLEAN);
}

TEST(a_rank_that_has_exited_will_never_come)
{
    wait_for_last_rank(2, 8 * SECONDS);
    rank_exits();
    assert_job_findings(MISSING);
}

TEST(a_rank_that_has_destroyed_its_communicator_needs_no_long_wait)
{
    wait_for_last_rank(2, SECONDS);
    manage(TRACE_DESTROY, WORLD);
    rank_exits();
    assert_job_findings(MISSING);
}

TEST(a_rank_whose_ring_has_lost_its_collectives_is_only_suspected)
{
    wait_for_last_rank(2, 8 * SECONDS);
    wrap_here();
    fill(BUFFER, STREAM_A);
    rank_exits();
    assert_job_findings(STALLED);
}

TEST(a_rank_that_died_in_the_collective_is_named)
{
    wait_for_last_rank(3, 60 * SECONDS);
    all_reduce(WORLD, STREAM_A);
    rank_is_killed(SECONDS);
    assert_job_findings(STALLED);
    assert_job_says("message", "rank 2 died during all-reduce #2");
}

TEST(a_group_that_is_never_ended_is_named)
{
    wait_for_last_rank(2, 60 * SECONDS);
    enter_nccl((struct trace_collective){STREAM_A, .count = 256, .communicator = WORLD,
                                         .kind = TRACE_ALL_REDUCE, .type = FLOAT32,
                                         .flags = TRACE_COLLECTIVE_GROUPED});
    rank_is_killed(60 * SECONDS);
    assert_job_findings(STALLED);
    assert_job_says("message", "rank 1 has not ended the group");
}

/* Markers show that the GPU has not reached the next collective. */
static void all_reduce_behind_kernel(void)
{
    struct trace_progress *progress = g_new0(struct trace_progress, 1);
    struct call *first = flagged(fill(OTHER_BUFFER, STREAM_A), TRACE_CALL_MARKED_AFTER);

    launch(WRITER, BUFFER, 1, STREAM_A);
    struct call *entered = enter_nccl((struct trace_collective){STREAM_A, .count = 256, .communicator = WORLD,
                                                                .kind = TRACE_ALL_REDUCE, .type = FLOAT32});

    flagged(flagged(nccl_kernel(entered, STREAM_A), TRACE_CALL_MARKED_BEFORE), TRACE_CALL_MARKED_AFTER);
    leave_nccl(0);
    never_returns(sync_context());
    progress->head.record = (struct trace_record){sizeof *progress / 8, .type = TRACE_PROGRESS};
    progress->stamp = UINT64_MAX;
    progress->reached[0] = trace_marker(first->head.entry, TRACE_MARKER_AFTER);
    add_definition(&progress->head);
}

TEST(a_rank_whose_gpu_is_stuck_ahead_of_the_collective_is_named_with_that_kernel)
{
    wait_for_last_rank(3, 60 * SECONDS);
    all_reduce_behind_kernel();
    rank_is_killed(60 * SECONDS);
    assert_job_findings(STALLED);
    assert_job_says("message", "rank 2 has unfinished work ahead of all-reduce #2");
    assert_job_says("sites/0/kernel", "writer");
}

TEST(a_rank_that_waits_for_its_own_long_kernel_blames_nobody)
{
    new_job(2);
    begin_rank(0);
    all_reduce_behind_kernel();
    rank_is_killed(60 * SECONDS);
    begin_rank(1);
    launch(WRITER, BUFFER, 1, STREAM_A);
    never_returns(sync_context());
    rank_is_killed(60 * SECONDS);
    assert_job_findings(CLEAN);
}

TEST(blame_passes_through_a_rank_that_waits_for_another)
{
    new_job(3);
    for (int rank = 0; rank < 3; rank++) {
        begin_rank(rank);
        if (rank < 2) {
            transfer(TRACE_RECEIVE, rank + 1, STREAM_A);
            never_returns(sync_context());
        }
        rank_is_killed(60 * SECONDS);
    }
    assert_job_findings(STALLED);
    assert_job_says("message", "rank 2 has not called a send for receive #1");
}

static const struct {
    uint64_t last_wait;
    const char *findings;
} waits[] = {{35 * SECONDS, CLEAN}, {90 * SECONDS, STALLED}};

TABLE_TEST(a_wait_that_the_job_has_come_through_before_is_not_long, waits)
{
    new_job(2);
    for (unsigned rank = 0; rank < 2; rank++) {
        begin_rank(rank);
        all_reduce(WORLD, STREAM_A);
        all_reduce(WORLD, STREAM_A);
        if (rank == 0) {
            sync_context()->head.duration = 30 * SECONDS / TRACE_DURATION_UNIT_NS;
            after(30 * SECONDS, all_reduce(WORLD, STREAM_A));
            never_returns(sync_context());
        }
        rank_is_killed(30 * SECONDS + waits[row].last_wait);
    }
    assert_job_findings(waits[row].findings);
}

TEST(a_watchdog_that_aborts_does_not_erase_the_hang)
{
    new_job(2);
    begin_rank(0);
    all_reduce(WORLD, STREAM_A);
    struct call *wait = sync_context();

    on_thread(WORKER);
    after(60 * SECONDS, manage(TRACE_ABORT, WORLD));
    returns_here(wait);
    wait->head.duration = 61 * SECONDS / TRACE_DURATION_UNIT_NS;
    rank_exits();
    begin_rank(1);
    rank_is_killed(70 * SECONDS);
    assert_job_findings(STALLED);
    assert_job_says("message", "waited for 60.0 s");
}

TEST(a_failed_call_does_not_erase_the_hang)
{
    new_job(2);
    begin_rank(0);
    enter_nccl(
        (struct trace_collective){STREAM_A, .count = 1, .communicator = WORLD, .kind = TRACE_ALL_REDUCE});
    after(60 * SECONDS, leave_nccl(REMOTE_ERROR));
    rank_is_killed(61 * SECONDS);
    begin_rank(1);
    rank_is_killed(60 * SECONDS);
    assert_job_findings(STALLED);
}

static const struct {
    uint64_t idle;
    const char *findings;
} polls[] = {{SECONDS, CLEAN}, {30 * SECONDS, STALLED}};

TABLE_TEST(polling_is_waiting_only_while_the_rank_does_nothing_else, polls)
{
    new_job(2);
    begin_rank(0);
    transfer(TRACE_RECEIVE, 1, STREAM_A);
    on_thread(WORKER);
    fails(query_stream(STREAM_A), CUDA_ERROR_NOT_READY);
    on_thread(MAIN_THREAD);
    after(60 * SECONDS, fill(BUFFER, STREAM_B));
    rank_is_killed(60 * SECONDS + polls[row].idle);
    begin_rank(1);
    rank_is_killed(60 * SECONDS + polls[row].idle);
    assert_job_findings(polls[row].findings);
}

TEST(each_launch_of_a_graph_is_its_collective_again)
{
    struct trace_collective replayed = {STREAM_A,
                                        .count = 256,
                                        .communicator = WORLD,
                                        .batch = 7,
                                        .kind = TRACE_ALL_REDUCE,
                                        .type = FLOAT32,
                                        .flags = TRACE_COLLECTIVE_REPLAYED | TRACE_COLLECTIVE_FIRST};

    new_job(2);
    begin_rank(0);
    instantiate_graph();
    as_node(FIRST_NODE, nccl_kernel(&(struct call){.collective = replayed}, STREAM_A));
    for (int launches = 0; launches < 2; launches++) {
        enter_nccl(replayed);
        launch_graph(STREAM_A);
    }
    never_returns(sync_context());
    rank_is_killed(60 * SECONDS);
    begin_rank(1);
    all_reduce(WORLD, STREAM_A);
    sync_context();
    rank_is_killed(60 * SECONDS);
    assert_job_findings(STALLED);
    assert_job_says("message", "rank 1 has not called all-reduce #2");
}

TEST(waiting_for_a_rank_without_a_trace_says_so)
{
    wait_for_last_rank(3, 60 * SECONDS);
    assert_job_findings(STALLED);
    assert_job_says("message", "no trace shows that communicator's rank 2");
}
