/* Copies on unpinned memory, wrong directions and calls that fail. */
#include "tests/analyzer/judge.h"

TEST(a_pageable_copy_is_a_note_once_awaited)
{
    new_program();
    copy_async(BUFFER, PAGEABLE, STREAM_A);
    assert_findings("warning unpinned-async/pageable-copy");
    sync_stream(STREAM_A);
    assert_findings("note unpinned-async/pageable-copy");
}

TEST(a_pageable_copy_awaited_after_more_work_is_a_warning)
{
    new_program();
    copy_async(BUFFER, PAGEABLE, STREAM_A);
    launch(READER, BUFFER, 0, STREAM_A);
    sync_stream(STREAM_A);
    assert_findings("warning unpinned-async/pageable-copy");
}

static const struct {
    uint64_t size;
    const char *findings;
} registrations[] = {{BUFFER_SIZE, CLEAN}, {BUFFER_SIZE - 1, "warning unpinned-async/partly-pinned-copy"}};

TABLE_TEST(a_copy_from_registered_memory, registrations)
{
    new_program();
    register_host(NEW_PINNED, registrations[row].size);
    copy_async(BUFFER, NEW_PINNED, STREAM_A);
    assert_findings(registrations[row].findings);
}

TEST(a_copy_from_memory_that_is_no_longer_registered)
{
    new_program();
    register_host(PAGEABLE, BUFFER_SIZE);
    release(PAGEABLE);
    copy_async(BUFFER, PAGEABLE, STREAM_A);
    assert_findings("warning unpinned-async/unregistered-copy");
}

static const struct {
    uint64_t target, source;
    int result;
    const char *findings;
} uploads[] = {
    {BUFFER, PINNED, 0, CLEAN},
    {MANAGED, PINNED, 0, CLEAN},
    {BUFFER, MANAGED, 0, CLEAN},
    {BUFFER, OTHER_BUFFER, 0, "warning api-misuse/copy-direction"},
    {PAGEABLE, BUFFER, CUDA_ERROR_INVALID_VALUE, "error api-misuse/copy-direction"},
};

TABLE_TEST(a_copy_stated_as_host_to_device, uploads)
{
    new_program();
    fails(stated(copy_sync(uploads[row].target, uploads[row].source), TRACE_SIDE_DEVICE, TRACE_SIDE_HOST),
          uploads[row].result);
    assert_findings(uploads[row].findings);
}

static const struct {
    uint64_t target;
    const char *why;
} bad_targets[] = {{0, "pointer is null"},
                   {BUFFER + 8, "runs 8 bytes past the end"},
                   {PAGEABLE, "no memory that CUDA knows"}};

TABLE_TEST(a_failed_memset_is_explained, bad_targets)
{
    new_program();
    fails(fill_sync(bad_targets[row].target), CUDA_ERROR_INVALID_VALUE);
    assert_findings("error api-misuse/failed-call");
    assert_says("why", bad_targets[row].why);
}

TEST(a_failed_launch_is_explained)
{
    new_program();
    fails(launch(WRITER, BUFFER, 0, STREAM_A), CUDA_ERROR_INVALID_VALUE)->launch.block[0] = 2048;
    assert_says("why", "(2048, 1, 1)");
}

TEST(a_failed_free_is_explained)
{
    new_program();
    fails(release(BUFFER + 16), CUDA_ERROR_INVALID_VALUE);
    assert_says("why", "16 bytes into its allocation");
}

TEST(a_failed_timing_is_explained)
{
    new_program();
    record_on(EVENT, STREAM_A);
    fails(elapsed_time(EVENT, OTHER_EVENT), CUDA_ERROR_INVALID_HANDLE);
    assert_says("why", "the end event has not been recorded");
}

#define EXPECTED "note api-misuse/expected-failure"

static const struct {
    const char *name;
    int result;
    unsigned flags;
    const char *findings;
} answers[] = {
    {"cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY, 0, EXPECTED},
    {"cuCtxEnablePeerAccess", CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 0, EXPECTED},
    {"cuPointerGetAttribute", CUDA_ERROR_INVALID_VALUE, 0, EXPECTED},
    {"cuDeviceGet", CUDA_ERROR_INVALID_DEVICE, 0, EXPECTED},
    {"cuMemHostGetDevicePointer", CUDA_ERROR_INVALID_VALUE, 0, "error api-misuse/failed-call"},
    {"cuMemFree", CUDA_ERROR_DEINITIALIZED, 0, EXPECTED},
    {"cuMemFree", CUDA_ERROR_CONTEXT_IS_DESTROYED, TRACE_CALL_AT_EXIT, EXPECTED},
    {"cuMemFree", CUDA_ERROR_INVALID_VALUE, TRACE_CALL_AT_EXIT, "error api-misuse/failed-call"},
    {"cuMemAlloc", CUDA_ERROR_INVALID_CONTEXT, TRACE_CALL_HANDLED, CLEAN},
    {"cuFuncSetAttribute", CUDA_ERROR_INVALID_VALUE, 0, "error api-misuse/failed-call"},
};

TABLE_TEST(answers_that_correct_programs_expect_are_no_errors, answers)
{
    new_program();
    fails(add_call(answers[row].name, TRACE_OP_OTHER, answers[row].flags), answers[row].result);
    assert_findings(answers[row].findings);
}

TEST(the_runtime_does_not_revive_a_context_that_the_program_destroyed)
{
    new_program();
    create_context();
    in_context(OWN_CONTEXT);
    destroy_context();
    flagged(fails(launch(WRITER, BUFFER, 1, DEFAULT_STREAM), CUDA_ERROR_CONTEXT_IS_DESTROYED),
            TRACE_CALL_HANDLED);
    assert_findings("error lifetime/use-after-destroy");
}
