/* Which streams wait for each other, and what a wait on the host covers. */
#include "tests/analyzer/judge.h"

static const struct {
    uint64_t first, second;
    const char *findings;
} stream_pairs[] = {
    {STREAM_A, STREAM_A, CLEAN},      {STREAM_A, STREAM_B, RACE},      {BLOCKING_A, BLOCKING_B, RACE},
    {BLOCKING_A, LEGACY, CLEAN},      {LEGACY, BLOCKING_A, CLEAN},     {STREAM_A, LEGACY, RACE},
    {LEGACY, STREAM_A, RACE},         {PER_THREAD, LEGACY, CLEAN},     {LEGACY, PER_THREAD, CLEAN},
    {PER_THREAD, BLOCKING_A, RACE},   {PER_THREAD, PER_THREAD, CLEAN}, {DEFAULT_STREAM, BLOCKING_A, CLEAN},
    {DEFAULT_STREAM, STREAM_A, RACE},
};

TABLE_TEST(two_writes_by_one_thread, stream_pairs)
{
    new_program();
    fill(BUFFER, stream_pairs[row].first);
    fill(BUFFER, stream_pairs[row].second);
    assert_findings(stream_pairs[row].findings);
}

TEST(stream_zero_is_decided_per_call)
{
    new_program();
    fill(BUFFER, BLOCKING_A);
    flagged(fill(BUFFER, DEFAULT_STREAM), TRACE_CALL_PER_THREAD);
    assert_findings(RACE);
}

static const struct {
    uint64_t stream;
    const char *findings;
} shared_handles[] = {{LEGACY, CLEAN}, {STREAM_A, CLEAN}, {PER_THREAD, THREADS_RACE}};

TABLE_TEST(two_threads_on_one_handle, shared_handles)
{
    new_program();
    fill(BUFFER, shared_handles[row].stream);
    on_thread(WORKER);
    fill(BUFFER, shared_handles[row].stream);
    assert_findings(shared_handles[row].findings);
}

TEST(legacy_work_joins_blocking_streams)
{
    new_program();
    fill(BUFFER, BLOCKING_A);
    fill(OTHER_BUFFER, LEGACY);
    fill(BUFFER, BLOCKING_B);
    assert_findings(CLEAN);
}

TEST(even_a_wait_on_the_legacy_stream_joins_them)
{
    new_program();
    record_on(EVENT, STREAM_A);
    fill(BUFFER, BLOCKING_A);
    wait_event(LEGACY, EVENT);
    fill(BUFFER, BLOCKING_B);
    assert_findings(CLEAN);
}

TEST(each_context_has_its_own_legacy_stream)
{
    new_program();
    create_context();
    fill(PINNED, LEGACY);
    in_context(OWN_CONTEXT);
    fill(PINNED, LEGACY);
    assert_findings(RACE);
    assert_says("why", "different contexts");
}

TEST(destroying_a_stream_does_not_wait)
{
    new_program();
    fill(BUFFER, STREAM_A);
    destroy_stream(STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
    assert_says("why", "cuStreamDestroy does not wait");
}

TEST(work_of_a_destroyed_stream_can_still_be_awaited)
{
    new_program();
    fill(BUFFER, STREAM_A);
    fill(OTHER_BUFFER, BLOCKING_A);
    destroy_stream(STREAM_A);
    destroy_stream(BLOCKING_A);
    fill(OTHER_BUFFER, LEGACY);
    sync_context();
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(a_reused_handle_is_another_stream)
{
    new_program();
    fill(BUFFER, STREAM_A);
    destroy_stream(STREAM_A);
    create_stream(STREAM_A, CU_STREAM_NON_BLOCKING);
    sync_stream(STREAM_A);
    fill(BUFFER, STREAM_A);
    assert_findings(RACE);
}

TEST(a_reused_thread_id_has_another_default_stream)
{
    new_program();
    on_thread(WORKER);
    fill(BUFFER, PER_THREAD);
    add_call("exit", TRACE_OP_THREAD_EXIT, 0);
    sync_stream(PER_THREAD);
    on_thread(MAIN_THREAD);
    fill(BUFFER, STREAM_A);
    assert_findings(THREADS_RACE);
}

TEST(a_stream_of_unknown_origin_counts_as_blocking)
{
    new_program();
    fill(BUFFER, NEW_STREAM);
    fill(BUFFER, LEGACY);
    assert_findings(CLEAN);
}

static const struct {
    uint64_t busy, awaited;
    const char *findings;
} waits[] = {
    {STREAM_A, STREAM_A, CLEAN}, {STREAM_A, STREAM_B, RACE}, {BLOCKING_A, LEGACY, CLEAN},
    {STREAM_A, LEGACY, RACE},    {LEGACY, BLOCKING_A, RACE},
};

TABLE_TEST(synchronizing_a_stream, waits)
{
    new_program();
    fill(BUFFER, waits[row].busy);
    sync_stream(waits[row].awaited);
    fill(BUFFER, STREAM_C);
    assert_findings(waits[row].findings);
}

TABLE_TEST(a_query_that_succeeds_is_a_wait, waits)
{
    new_program();
    fill(BUFFER, waits[row].busy);
    query_stream(waits[row].awaited);
    fill(BUFFER, STREAM_C);
    assert_findings(waits[row].findings);
}

TEST(not_ready_orders_nothing)
{
    new_program();
    fill(BUFFER, STREAM_A);
    fails(query_stream(STREAM_A), CUDA_ERROR_NOT_READY);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
    assert_says("why", "a query does not wait");
}

TEST(a_context_wait_covers_every_thread)
{
    new_program();
    fill(BUFFER, STREAM_A);
    on_thread(WORKER);
    sync_context();
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(a_context_wait_does_not_cover_another_device)
{
    new_program();
    fill(BUFFER, STREAM_A);
    in_context(SECOND_GPU);
    sync_context();
    in_context(FIRST_GPU);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(allocating_and_launching_wait_for_nothing)
{
    new_program();
    fill(BUFFER, STREAM_A);
    allocate_at(NEW_BUFFER);
    launch(WRITER, NEW_BUFFER, 0, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_free_hides_a_race_without_a_promise)
{
    new_program();
    fill(BUFFER, STREAM_A);
    release(OTHER_BUFFER);
    fill(BUFFER, STREAM_B);
    assert_findings(HIDDEN_RACE);
}

TEST(a_failed_wait_orders_nothing)
{
    new_program();
    fill(BUFFER, STREAM_A);
    fails(sync_stream(STREAM_A), CUDA_ERROR_UNKNOWN);
    fill(BUFFER, STREAM_B);
    assert_findings("error api-misuse/failed-call; " RACE);
}

TEST(completion_seen_by_one_thread_counts_for_all)
{
    new_program();
    fill(BUFFER, STREAM_A);
    sync_stream(STREAM_A);
    on_thread(WORKER);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(a_wait_proves_nothing_until_it_returns)
{
    new_program();
    fill(BUFFER, STREAM_A);
    struct call *wait = sync_stream(STREAM_A);
    on_thread(WORKER);
    fill(BUFFER, STREAM_B);
    returns_here(wait);
    assert_findings(THREADS_RACE);
}

TEST(a_long_wait_covers_only_what_came_before_it)
{
    new_program();
    fill(OTHER_BUFFER, STREAM_A);
    struct call *wait = sync_stream(STREAM_A);
    on_thread(WORKER);
    fill(BUFFER, STREAM_A);
    returns_here(wait);
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(CLEAN);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_creation_may_get_a_handle_destroyed_while_it_ran)
{
    new_program();
    struct call *creation = create_stream(STREAM_A, CU_STREAM_NON_BLOCKING);
    on_thread(WORKER);
    destroy_stream(STREAM_A);
    returns_here(creation);
    fill(BUFFER, STREAM_A);
    assert_findings(CLEAN);
}
