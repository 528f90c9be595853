/* What recording an event captures, and what waiting for it orders. */
#include "tests/analyzer/judge.h"

static void write_and_record(void)
{
    new_program();
    fill(BUFFER, STREAM_A);
    record_on(EVENT, STREAM_A);
}

TEST(a_wait_orders_its_stream_and_not_the_host)
{
    write_and_record();
    wait_event(STREAM_B, EVENT);
    copy_async(PINNED, BUFFER, STREAM_B);
    assert_findings(CLEAN);
    copy_async(OTHER_PINNED, BUFFER, STREAM_C);
    assert_findings(RACE);
    assert_says("why", "does not wait for that event");
}

TEST(order_passes_through_an_idle_stream)
{
    write_and_record();
    wait_event(STREAM_B, EVENT);
    record_on(OTHER_EVENT, STREAM_B);
    wait_event(STREAM_C, OTHER_EVENT);
    fill(BUFFER, STREAM_C);
    assert_findings(CLEAN);
}

TEST(synchronizing_the_waiting_stream_covers_the_event)
{
    write_and_record();
    wait_event(STREAM_B, EVENT);
    sync_stream(STREAM_B);
    fill(BUFFER, STREAM_C);
    assert_findings(CLEAN);
}

TEST(recording_again_leaves_an_earlier_wait_alone)
{
    write_and_record();
    wait_event(STREAM_B, EVENT);
    fill(OTHER_BUFFER, STREAM_C);
    record_on(EVENT, STREAM_C);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_wait_binds_to_the_latest_record)
{
    write_and_record();
    record_on(EVENT, STREAM_C);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(destroying_an_event_keeps_waits_and_adds_none)
{
    write_and_record();
    wait_event(STREAM_B, EVENT);
    destroy_event(EVENT);
    copy_async(PINNED, BUFFER, STREAM_B);
    assert_findings(CLEAN);
    copy_async(OTHER_PINNED, BUFFER, STREAM_C);
    assert_findings(RACE);
}

TEST(a_reused_handle_is_an_unrecorded_event)
{
    write_and_record();
    destroy_event(EVENT);
    create_event(EVENT, 0);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE "; note unsynchronized-kernel/unrecorded-event");
    assert_says("why", "had not been recorded yet");
}

static const struct {
    struct call *(*ask)(uint64_t event);
    int result;
    const char *findings;
} host_waits[] = {
    {sync_event, 0, CLEAN},
    {query_event, 0, CLEAN},
    {query_event, CUDA_ERROR_NOT_READY, RACE},
};

TABLE_TEST(waiting_on_the_host, host_waits)
{
    write_and_record();
    fails(host_waits[row].ask(EVENT), host_waits[row].result);
    fill(BUFFER, STREAM_B);
    assert_findings(host_waits[row].findings);
}

TEST(elapsed_time_hides_a_race_without_a_promise)
{
    write_and_record();
    record_on(OTHER_EVENT, STREAM_A);
    elapsed_time(EVENT, OTHER_EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(HIDDEN_RACE);
}

TEST(a_context_can_wait_for_an_event)
{
    write_and_record();
    add_call("cuCtxWaitEvent", TRACE_OP_CONTEXT_WAIT, 0)->handles.event = EVENT;
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(a_context_can_be_recorded)
{
    new_program();
    fill(BUFFER, STREAM_A);
    add_call("cuCtxRecordEvent", TRACE_OP_CONTEXT_RECORD, 0)->handles.event = EVENT;
    fill(OTHER_BUFFER, STREAM_A);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_record_misses_later_work)
{
    new_program();
    record_on(EVENT, STREAM_A);
    fill(BUFFER, STREAM_A);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
    assert_says("why", "cuEventRecord came before the memset");
}

static const struct {
    uint64_t busy, recorded;
    const char *findings;
} records[] = {
    {BLOCKING_A, LEGACY, CLEAN},
    {LEGACY, BLOCKING_A, CLEAN},
    {STREAM_A, LEGACY, RACE},
    {BLOCKING_A, BLOCKING_B, RACE},
};

TABLE_TEST(a_record_includes_what_its_stream_waits_for, records)
{
    new_program();
    fill(BUFFER, records[row].busy);
    record_on(EVENT, records[row].recorded);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(records[row].findings);
}

TEST(a_wait_crosses_devices)
{
    new_program();
    fill(PINNED, STREAM_A);
    record_on(EVENT, STREAM_A);
    in_context(SECOND_GPU);
    wait_event(LEGACY, EVENT);
    fill(PINNED, LEGACY);
    assert_findings(CLEAN);
}

TEST(polling_an_unrecorded_event_is_one_note)
{
    new_program();
    from_line_of(query_event(EVENT), query_event(EVENT));
    assert_findings("note unsynchronized-kernel/unrecorded-event x2");
}

TEST(another_process_may_have_recorded_a_shared_event)
{
    new_program();
    create_event(NEW_EVENT, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
    wait_event(STREAM_A, NEW_EVENT);
    assert_findings(CLEAN);
}
