/* Objects of one device or context under another, and threads without one. */
#include "tests/analyzer/judge.h"

TEST(a_kernel_on_another_device_needs_peer_access)
{
    new_program();
    in_context(SECOND_GPU);
    launch(WRITER, BUFFER, 0, LEGACY);
    assert_findings("warning wrong-device/device-mismatch");
    fails(sync_context(), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_findings("error wrong-device/device-mismatch");
}

TEST(peer_access_has_a_direction)
{
    new_program();
    in_context(SECOND_GPU);
    allocate_at(NEW_BUFFER);
    enable_peer(FIRST_GPU);
    launch(WRITER, BUFFER, 0, LEGACY);
    assert_findings(CLEAN);
    in_context(FIRST_GPU);
    launch(WRITER, NEW_BUFFER, 0, LEGACY);
    assert_findings("warning wrong-device/device-mismatch");
}

TEST(pinned_and_managed_memory_and_copies_need_no_peer_access)
{
    new_program();
    in_context(SECOND_GPU);
    allocate_at(NEW_BUFFER);
    launch(WRITER, PINNED, 0, LEGACY);
    launch(WRITER, MANAGED, 0, LEGACY);
    copy_async(NEW_BUFFER, BUFFER, LEGACY);
    copy_async(NEW_BUFFER, PINNED, LEGACY);
    assert_findings(CLEAN);
}

TEST(a_refused_launch_on_a_stream_of_another_device)
{
    new_program();
    in_context(SECOND_GPU);
    fails(launch(WRITER, PINNED, 0, STREAM_A), CUDA_ERROR_INVALID_HANDLE);
    assert_findings("error wrong-device/device-mismatch");
}

TEST(a_copy_may_use_a_stream_of_another_device)
{
    new_program();
    in_context(SECOND_GPU);
    copy_async(BUFFER, PINNED, STREAM_A);
    assert_findings("note wrong-device/device-mismatch");
}

TEST(an_event_must_share_its_streams_context)
{
    new_program();
    create_context();
    in_context(OWN_CONTEXT);
    fails(record_on(EVENT, LEGACY), CUDA_ERROR_INVALID_HANDLE);
    assert_findings("error wrong-device/context-mismatch");
    assert_says("message", "context 1 on device 0 is used in context 3");
}

TEST(memory_of_another_context_on_the_device_works)
{
    new_program();
    create_context();
    in_context(OWN_CONTEXT);
    fill(BUFFER, LEGACY);
    assert_findings("note wrong-device/context-mismatch");
}

static const struct {
    unsigned devices;
    enum trace_call_flag worker;
    const char *findings;
} workers[] = {
    {2, TRACE_CALL_DEFAULT_DEVICE, "warning wrong-device/default-device x2"},
    {1, TRACE_CALL_DEFAULT_DEVICE, "note wrong-device/default-device x2"},
    {2, TRACE_CALL_CHOSE_DEVICE, CLEAN},
};

TABLE_TEST(a_worker_uses_what_another_thread_made, workers)
{
    new_program();
    program_header()->device_count = workers[row].devices;
    flagged(allocate_at(NEW_BUFFER), TRACE_CALL_CHOSE_DEVICE);
    on_thread(WORKER);
    flagged(fill(NEW_BUFFER, LEGACY), workers[row].worker);
    flagged(launch(WRITER, NEW_BUFFER, 0, LEGACY), workers[row].worker);
    assert_findings(workers[row].findings);
}

TEST(failures_without_a_context_fold_by_thread)
{
    new_program();
    on_thread(WORKER);
    in_context(NO_CONTEXT);
    fails(fill_sync(BUFFER), CUDA_ERROR_INVALID_CONTEXT);
    fails(sync_context(), CUDA_ERROR_INVALID_CONTEXT);
    assert_findings("error cross-thread/no-context x2");
}

TEST(setting_a_context_and_trying_again_is_clean)
{
    new_program();
    in_context(NO_CONTEXT);
    fails(fill_sync(BUFFER), CUDA_ERROR_INVALID_CONTEXT);
    add_call("cuCtxSetCurrent", TRACE_OP_CONTEXT_SELECT, 0)->handles.object = FIRST_GPU;
    in_context(FIRST_GPU);
    fill_sync(BUFFER);
    assert_findings(CLEAN);
}
