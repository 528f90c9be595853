/* CPU accesses to memory that queued work uses. */
#include "tests/analyzer/judge.h"
#include "trace/exact.h"

#define EARLY_READ  "error host-access/host-read"
#define EARLY_WRITE "error host-access/host-write"

static struct call *cpu(enum trace_host_access what, uint64_t address)
{
    struct call *call = add_call("CPU", TRACE_OP_HOST_ACCESS, 0);

    call->memory = (struct trace_memory){.address = address, .size = 1, .flags = what};
    return call;
}

TEST(reading_a_download_needs_a_wait)
{
    new_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    sync_stream(STREAM_A);
    cpu(TRACE_HOST_READ, PINNED);
    assert_findings(CLEAN);
    copy_async(PINNED, BUFFER, STREAM_A);
    sync_stream(STREAM_B);
    cpu(TRACE_HOST_READ, PINNED);
    assert_findings(EARLY_READ);
}

TEST(an_uploads_source_may_be_read_but_not_written)
{
    new_program();
    sized(copy_async(BUFFER, PINNED, STREAM_A), 64);
    cpu(TRACE_HOST_READ, PINNED);
    cpu(TRACE_HOST_WRITE, PINNED + 64);
    assert_findings(CLEAN);
    cpu(TRACE_HOST_WRITE, PINNED + 63);
    cpu(TRACE_HOST_WRITE, PINNED + 62);
    assert_findings(EARLY_WRITE);
}

TEST(a_wait_through_another_stream_frees_the_buffer_for_the_cpu)
{
    new_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    record_on(EVENT, STREAM_A);
    wait_event(STREAM_B, EVENT);
    sync_stream(STREAM_B);
    cpu(TRACE_HOST_WRITE, PINNED);
    assert_findings(CLEAN);
}

TEST(a_cpu_access_after_an_unpromised_wait_is_a_note)
{
    new_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    release(OTHER_BUFFER);
    cpu(TRACE_HOST_READ, PINNED);
    assert_findings("note host-access/host-read");
}

TEST(an_unread_kernel_gives_a_warning_at_its_pointer_alone)
{
    new_program();
    launch(WRITER, MANAGED, 0, STREAM_A);
    cpu(TRACE_HOST_READ, MANAGED + 8);
    assert_findings(CLEAN);
    cpu(TRACE_HOST_READ, MANAGED);
    assert_findings("warning host-access/host-read");
}

TEST(a_host_function_may_hold_work_back_until_the_cpu_is_done)
{
    new_program();
    add_call("cuLaunchHostFunc", TRACE_OP_HOST_FUNCTION, TRACE_CALL_ASYNC)->handles =
        (struct trace_handles){.stream = STREAM_A, .object = 1};
    copy_async(BUFFER, PINNED, STREAM_A);
    cpu(TRACE_HOST_WRITE, PINNED);
    assert_findings(CLEAN);
    sync_stream(STREAM_A);
    copy_async(BUFFER, PINNED, STREAM_A);
    cpu(TRACE_HOST_WRITE, PINNED);
    assert_findings(EARLY_WRITE);
}

TEST(the_report_says_which_cpu_accesses_went_unwatched)
{
    new_program();
    ck_assert_int_eq(unchecked_count("host-accesses"), 1);
    program_header()->flags |= TRACE_FILE_GUARDS;
    cpu(TRACE_HOST_UNGUARDED, OTHER_PINNED);
    copy_async(BUFFER, PINNED, STREAM_A);
    cpu(TRACE_HOST_UNGUARDED, PINNED);
    ck_assert_int_eq(unchecked_count("host-accesses"), 0);
    ck_assert_int_eq(unchecked_count("unguarded-buffers"), 1);
}
