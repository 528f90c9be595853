/* Order and memory that the trace shows only in part: no false error, and no silent pass. */
#include "tests/analyzer/judge.h"

#define assert_no_error() ck_assert_ptr_null(strstr(findings_in(report_on_program(), false), "error"))

/* The reader is queued first, behind a wait for a value that the writer's stream then sets. */
TEST(an_unmodelled_wait_may_hold_back_the_earlier_call)
{
    new_program();
    unmodelled_call();
    copy_async(PINNED, BUFFER, STREAM_B);
    fill(BUFFER, STREAM_A);
    unmodelled_call();
    assert_no_error();
}

/* Another process waits for the first event, then records the second. */
TEST(order_may_pass_through_another_process)
{
    new_program();
    create_event(EVENT, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
    create_event(NEW_EVENT, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
    fill(BUFFER, STREAM_A);
    record_on(EVENT, STREAM_A);
    wait_event(STREAM_B, NEW_EVENT);
    fill(BUFFER, STREAM_B);
    assert_no_error();
}

TEST(the_textbook_overlap_pattern_is_only_a_note_without_its_code)
{
    new_program();
    for (uint64_t i = 0; i < 2; i++) {
        sized(copy_async(BUFFER + i * 1024, PINNED + i * 1024, STREAM_A + i), 1024);
        launch(WRITER, BUFFER, i * 256, STREAM_A + i);
    }
    assert_findings(UNDECIDED);
}

TEST(a_host_to_host_copy_waits_for_its_stream_without_a_promise)
{
    new_program();
    fill(BUFFER, STREAM_A);
    copy_async(PINNED, OTHER_PINNED, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(HIDDEN_RACE);
}

TEST(a_kernel_on_memory_of_unknown_origin_is_not_passed_in_silence)
{
    new_program();
    fill(NEW_BUFFER, STREAM_A);
    launch(WRITER, NEW_BUFFER, 0, STREAM_B);
    assert_findings(LIKELY_RACE);
}

TEST(an_unmodelled_call_that_never_returned_casts_doubt)
{
    new_program();
    fill(BUFFER, STREAM_A);
    unmodelled_call()->head.span = 0;
    on_thread(WORKER);
    fill(BUFFER, STREAM_B);
    assert_no_error();
    ck_assert_int_eq(unchecked_count("unmodelled-calls"), 1);
}
