/* What the threads of a process that did not exit were in, and what they waited for. */
#include "tests/analyzer/judge.h"

#define SECOND UINT64_C(1000000000)

static void new_dead_program(void)
{
    new_program();
    program_header()->flags = TRACE_FILE_DIED;
}

static struct call *never_returns(struct call *call)
{
    call->head.span = 0;
    return call;
}

static struct call *not_ready(struct call *call)
{
    return fails(call, CUDA_ERROR_NOT_READY);
}

/* Each site's kernel or call, without a signature, and joined by spaces. */
static char *listed_at(const char *path)
{
    json_t *sites = json_at(json_at(report_on_program(), "traces/0"), path);
    GString *names = g_string_new(NULL);

    ck_assert_msg(json_is_array(sites), "no list at %s", path);
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i);
        const char *name = text_at(site, json_at(site, "kernel") ? "kernel" : "call");

        g_string_append_printf(names, "%s%.*s", i ? " " : "", (int)strcspn(name, "("), name);
    }
    return g_string_free(names, false);
}

#define assert_open(expected)    ck_assert_str_eq(listed_at("open_calls"), expected)
#define assert_awaited(expected) ck_assert_str_eq(listed_at("open_calls/0/waits_for"), expected)

#define assert_text_says(part)                                                                               \
    do {                                                                                                     \
        const char *said = cudatrace("analyze", write_program()).output;                                     \
        assert_contains(said, part);                                                                         \
    } while (0)

TEST(a_clean_exit_shows_nothing_open)
{
    new_program();
    launch(WRITER, BUFFER, 0, STREAM_A);
    never_returns(sync_context());
    assert_open("");
    ck_assert_str_eq(listed_at("unfinished"), "");
    ck_assert(g_str_has_prefix(cudatrace("analyze", write_program()).output, "cudatrace: 0 errors"));
}

TEST(a_trace_that_ends_before_its_process_shows_nothing_open)
{
    new_dead_program();
    program_header()->flags |= TRACE_FILE_STOPPED;
    never_returns(sync_context());
    assert_open("");
}

TEST(a_wait_covers_what_events_put_ahead_of_it)
{
    new_dead_program();
    launch(OPAQUE, MANAGED, 0, STREAM_C);
    launch(WRITER, BUFFER, 0, STREAM_A);
    record_on(EVENT, STREAM_A);
    launch(INFERRED, OTHER_BUFFER, 0, STREAM_A);
    wait_event(STREAM_B, EVENT);
    launch(READER, BUFFER, 0, STREAM_B);
    never_returns(sync_stream(STREAM_B));
    on_thread(WORKER);
    launch(OPAQUE, PINNED, 0, STREAM_B);
    assert_awaited("writer reader");
    ck_assert_str_eq(listed_at("unfinished"), "opaque writer inferred reader opaque");
    assert_findings(CLEAN);
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 0);
    assert_text_says("other work not seen to finish");
}

static struct call *download(void)
{
    return copy_sync(PINNED, BUFFER);
}

static struct call *free_buffer(void)
{
    return release(BUFFER);
}

static struct call *launch_into_full_queue(void)
{
    return launch(OPAQUE, MANAGED, 0, STREAM_A);
}

static const struct {
    struct call *(*call)(void);
    const char *awaited, *words;
} waits[] = {
    {sync_context, "writer reader", "  waiting for"},
    {download, "writer", "perhaps waiting for"},
    {free_buffer, "writer reader", "perhaps waiting for"},
    {launch_into_full_queue, "reader", "perhaps waiting for"},
};

TABLE_TEST(each_call_waits_for_its_own_share, waits)
{
    new_dead_program();
    launch(WRITER, BUFFER, 0, BLOCKING_A);
    launch(READER, OTHER_BUFFER, 0, STREAM_A);
    never_returns(waits[row].call());
    assert_awaited(waits[row].awaited);
    assert_text_says(waits[row].words);
}

TEST(a_call_lasts_until_the_last_evidence_of_life)
{
    new_dead_program();
    never_returns(sync_context())->head.time = SECOND;
    on_thread(WORKER);
    /* The builder stores times as they are, and a packed trace holds differences. */
    query_event(EVENT)->head.time = 2 * SECOND;
    assert_text_says("for at least 2.0 s");
    program_header()->alive_time = 8 * SECOND;
    ck_assert_double_eq(json_real_value(json_at(report_on_program(), "traces/0/open_calls/0/seconds")), 7);
}

TEST(a_thread_polls_until_it_moves_on)
{
    new_dead_program();
    launch(WRITER, BUFFER, 0, STREAM_A);
    record_on(EVENT, STREAM_A);
    launch(READER, OTHER_BUFFER, 0, STREAM_B);
    not_ready(query_event(EVENT));
    assert_awaited("writer");
    assert_text_says("polling with");
    not_ready(query_stream(STREAM_B));
    query_stream(STREAM_C);
    assert_awaited("writer reader");
    fill(MANAGED, STREAM_C);
    assert_open("");
}

TEST(polling_ends_when_anyone_sees_the_work_finish)
{
    new_dead_program();
    launch(WRITER, BUFFER, 0, STREAM_A);
    not_ready(query_stream(STREAM_A));
    on_thread(WORKER);
    sync_context();
    assert_open("");
}

TEST(a_wait_for_a_value_is_listed)
{
    new_dead_program();
    flagged(with_memory("cuStreamWaitValue32", TRACE_OP_WAIT_VALUE, PINNED, 4, 0), TRACE_CALL_ASYNC)
        ->memory.stream = STREAM_A;
    launch(WRITER, BUFFER, 0, STREAM_A);
    never_returns(sync_stream(STREAM_A));
    assert_awaited("cuStreamWaitValue32 writer");
}

static void queue_and_start_host_function(void)
{
    launch(WRITER, BUFFER, 0, STREAM_A);
    queue_function(1, STREAM_A);
    start_function(1);
}

TEST(a_host_function_holds_back_those_who_wait_for_its_stream)
{
    new_dead_program();
    queue_and_start_host_function();
    record_on(EVENT, STREAM_A);
    wait_event(STREAM_B, EVENT);
    sync_stream(STREAM_C);
    never_returns(sync_stream(STREAM_B));
    assert_awaited("cuLaunchHostFunc");
    assert_text_says("whose function has not returned after");
    program_header()->flags &= ~TRACE_FILE_HOST_FUNCTIONS;
    assert_text_says("begun and not seen to end");
}

TEST(a_host_function_that_has_returned_is_not_listed)
{
    new_dead_program();
    queue_and_start_host_function();
    queue_function(2, STREAM_B);
    launch(READER, BUFFER, 0, STREAM_A);
    end_function(1);
    never_returns(sync_stream(STREAM_A));
    assert_awaited("reader");
    ck_assert_str_eq(listed_at("unfinished"), "cuLaunchHostFunc reader");
}

TEST(a_host_function_has_ended_once_its_stream_is_synchronized)
{
    new_dead_program();
    queue_and_start_host_function();
    sync_stream(STREAM_A);
    ck_assert_str_eq(listed_at("unfinished"), "");
}

TEST(repeats_merge_and_lists_are_bounded)
{
    new_dead_program();
    struct call *first = launch(WRITER, BUFFER, 0, STREAM_A);
    for (int i = 0; i < 10; i++) {
        from_line_of(launch(WRITER, BUFFER, 0, STREAM_A), first);
        fill(BUFFER, STREAM_A);
    }
    for (int i = 0; i < 70; i++) {
        on_thread(WORKER + i);
        never_returns(sync_stream(STREAM_A));
    }

    json_t *trace = json_at(report_on_program(), "traces/0");
    ck_assert_int_eq(number_at(trace, "open_calls/0/waits_for/0/count"), 11);
    ck_assert_int_eq(number_at(trace, "open_calls/0/waits_for_omitted"), 3);
    ck_assert_int_eq(number_at(trace, "open_calls_omitted"), 6);
    assert_text_says("the same work as thread 102");
    assert_text_says("and 62 more threads");
}
