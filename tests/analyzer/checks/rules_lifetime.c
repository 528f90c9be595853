/* Use of what has been freed, destroyed or reset. */
#include "tests/analyzer/judge.h"

TEST(failed_uses_of_freed_memory_fold_into_one)
{
    new_program();
    release(BUFFER);
    fails(with_stale_target(fill(BUFFER, STREAM_A)), CUDA_ERROR_INVALID_VALUE);
    fails(with_stale_target(copy_sync(BUFFER, PINNED)), CUDA_ERROR_INVALID_VALUE);
    assert_findings("error lifetime/use-after-free x2");
}

TEST(a_freed_kernel_argument_is_unproven_until_it_faults)
{
    new_program();
    release(BUFFER);
    launch(WRITER, BUFFER, 0, STREAM_A);
    assert_findings("warning lifetime/use-after-free");
    fails(sync_context(), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_findings("error lifetime/use-after-free");
}

TEST(a_number_that_looks_like_a_freed_address_is_clean)
{
    new_program();
    release(BUFFER);
    launch(WRITER, OTHER_BUFFER, BUFFER, STREAM_A);
    assert_findings(CLEAN);
}

TEST(an_allocation_may_get_an_address_freed_while_it_ran)
{
    new_program();
    struct call *allocation = allocate_at(BUFFER);
    on_thread(WORKER);
    release(BUFFER);
    returns_here(allocation);
    launch(WRITER, BUFFER, 0, STREAM_A);
    assert_findings(CLEAN);
}

TEST(malloc_may_reuse_a_pinned_address)
{
    new_program();
    release(PINNED);
    with_stale_target(stated(copy_sync(PINNED, BUFFER), TRACE_SIDE_HOST, TRACE_SIDE_DEVICE));
    assert_findings(CLEAN);
}

TEST(freeing_twice)
{
    new_program();
    release(BUFFER);
    allocate_at(BUFFER);
    release(BUFFER);
    assert_findings(CLEAN);
    fails(release(BUFFER), CUDA_ERROR_INVALID_VALUE);
    assert_findings("error lifetime/double-free");
}

TEST(freeing_memory_in_use)
{
    new_program();
    fill(BUFFER, STREAM_A);
    sync_stream(STREAM_A);
    release(BUFFER);
    assert_findings(CLEAN);
    fill(OTHER_BUFFER, STREAM_A);
    release(OTHER_BUFFER);
    assert_findings("note lifetime/free-while-in-use");
}

static const struct {
    int result;
    unsigned flag;
    const char *findings;
} stale_uses[] = {
    {CUDA_ERROR_INVALID_HANDLE, 0, "error lifetime/use-after-destroy"},
    {0, 0, "warning lifetime/use-after-destroy"},
    {CUDA_ERROR_INVALID_HANDLE, TRACE_CALL_AT_EXIT, "error lifetime/use-after-destroy"},
};

TABLE_TEST(using_a_destroyed_stream, stale_uses)
{
    new_program();
    destroy_stream(STREAM_A);
    flagged(fails(sync_stream(STREAM_A), stale_uses[row].result), stale_uses[row].flag);
    assert_findings(stale_uses[row].findings);
}

TEST(a_double_free_at_exit_is_an_error)
{
    new_program();
    flagged(release(BUFFER), TRACE_CALL_AT_EXIT);
    flagged(fails(release(BUFFER), CUDA_ERROR_INVALID_VALUE), TRACE_CALL_AT_EXIT);
    assert_findings("error lifetime/double-free");
}

TEST(destructors_that_run_after_a_reset_give_notes)
{
    new_program();
    reset_primary(FIRST_GPU);
    flagged(fails(release(BUFFER), CUDA_ERROR_INVALID_VALUE), TRACE_CALL_AT_EXIT);
    fails(add_call("cuTexObjectDestroy", TRACE_OP_OTHER, TRACE_CALL_AT_EXIT), CUDA_ERROR_INVALID_VALUE);
    assert_findings("note api-misuse/expected-failure; note lifetime/use-after-reset");
}

TEST(crashing_on_a_destroyed_event)
{
    new_program();
    destroy_event(EVENT);
    record_on(EVENT, STREAM_A)->head.span = 0;
    assert_findings("error lifetime/use-after-destroy");
    assert_says("why", "never returned");
}

TEST(everything_that_a_reset_ended_folds_into_one)
{
    new_program();
    reset_primary(FIRST_GPU);
    fails(sync_stream(STREAM_A), CUDA_ERROR_INVALID_HANDLE);
    fails(release(BUFFER), CUDA_ERROR_INVALID_VALUE);
    assert_findings("error lifetime/use-after-reset x2");
}

TEST(a_program_may_start_over_after_a_reset)
{
    new_program();
    fill(BUFFER, STREAM_A);
    reset_primary(FIRST_GPU);
    retain_primary(FIRST_GPU);
    allocate_at(BUFFER);
    create_stream(STREAM_B, CU_STREAM_NON_BLOCKING);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(ending_other_contexts_spares_this_one)
{
    new_program();
    create_context();
    destroy_context();
    reset_primary(SECOND_GPU);
    launch(WRITER, BUFFER, 0, STREAM_A);
    assert_findings(CLEAN);
}

TEST(only_the_last_release_resets_a_primary_context)
{
    new_program();
    struct call *primary_release = add_call("cuDevicePrimaryCtxRelease", TRACE_OP_PRIMARY_RELEASE, 0);
    launch(WRITER, BUFFER, 0, LEGACY);
    assert_findings(CLEAN);
    primary_release->handles.flags = 1;
    assert_findings("warning lifetime/use-after-reset");
}
