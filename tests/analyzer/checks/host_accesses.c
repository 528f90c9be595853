/* CPU accesses to memory that queued work uses. */
#include "tests/analyzer/judge.h"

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
    assert_findings(UNDECIDED_ACCESS);
    cpu(TRACE_HOST_READ, MANAGED);
    assert_findings(UNDECIDED_ACCESS "; warning host-access/host-read");
}

TEST(a_kernel_that_may_write_leaves_a_read_undecided)
{
    new_program();
    launch(OPAQUE, MANAGED, 0, STREAM_A);
    cpu(TRACE_HOST_READ, MANAGED);
    assert_findings(UNDECIDED_ACCESS);
}

TEST(a_download_is_found_behind_any_amount_of_other_work)
{
    new_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    for (unsigned i = 0; i < 5000; i++)
        fill(OTHER_BUFFER, STREAM_A);
    cpu(TRACE_HOST_READ, PINNED);
    assert_findings(EARLY_READ);
}

TEST(kernels_that_may_touch_the_byte_hide_no_download_before_them)
{
    new_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    for (unsigned i = 0; i < 100; i++)
        launch(WRITER, PINNED + 64, 0, STREAM_A);
    cpu(TRACE_HOST_READ, PINNED);
    assert_findings(EARLY_READ);
}

TEST(a_search_that_gives_up_among_later_uses_of_the_buffer_says_so)
{
    new_program();
    sized(copy_async(PINNED, BUFFER, STREAM_A), 64);
    for (unsigned i = 0; i < 5000; i++)
        sized(copy_async(PINNED + 64, BUFFER, STREAM_A), 64);
    cpu(TRACE_HOST_READ, PINNED);
    ck_assert_int_eq(unchecked_count("forgotten-operations"), 1);
}

TEST(a_host_function_may_hold_work_back_until_the_cpu_is_done)
{
    new_program();
    queue_function(1, STREAM_A);
    copy_async(BUFFER, PINNED, STREAM_A);
    cpu(TRACE_HOST_WRITE, PINNED);
    assert_findings(UNDECIDED_ACCESS);
    sync_stream(STREAM_A);
    copy_async(BUFFER, PINNED, STREAM_A);
    cpu(TRACE_HOST_WRITE, PINNED);
    assert_findings(EARLY_WRITE "; " UNDECIDED_ACCESS);
}

TEST(a_host_function_that_has_returned_holds_nothing_back)
{
    new_program();
    queue_function(1, STREAM_A);
    copy_async(BUFFER, PINNED, STREAM_A);
    start_function(1);
    end_function(1);
    cpu(TRACE_HOST_WRITE, PINNED);
    assert_findings(EARLY_WRITE);
}

TEST(the_report_says_which_cpu_accesses_went_unwatched)
{
    new_program();
    ck_assert_int_eq(unchecked_count("host-accesses"), 0);
    copy_sync(BUFFER, PINNED);
    ck_assert_int_eq(unchecked_count("host-accesses"), 1);
    program_header()->flags |= TRACE_FILE_GUARDS;
    cpu(TRACE_HOST_UNGUARDED, OTHER_PINNED);
    copy_async(BUFFER, PINNED, STREAM_A);
    cpu(TRACE_HOST_UNGUARDED, PINNED);
    ck_assert_int_eq(unchecked_count("host-accesses"), 0);
    ck_assert_int_eq(unchecked_count("unguarded-buffers"), 1);
}

TEST(a_kernels_atomic_update_leaves_a_read_undecided)
{
    struct access counter = certain(ACCESS_ATOMIC, MANAGED, 4);

    new_program();
    launch_inferred_on(MANAGED, STREAM_A, FOOTPRINT_ATTRIBUTED, &counter);
    cpu(TRACE_HOST_READ, MANAGED);
    assert_findings(UNDECIDED_ACCESS);
}
