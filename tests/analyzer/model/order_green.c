/* A green context has streams of its own, and the primary context's memory and events. */
#include "tests/analyzer/judge.h"

enum {
    GREEN = 0x500
};

static void program_with_a_green_stream(void)
{
    new_program();
    with_handles("cuGreenCtxCreate", TRACE_OP_GREEN_CREATE, (struct trace_handles){.object = GREEN});
    create_stream(NEW_STREAM, CU_STREAM_NON_BLOCKING)->handles.object = GREEN;
}

TEST(a_green_stream_races_with_a_primary_one)
{
    program_with_a_green_stream();
    fill(BUFFER, NEW_STREAM);
    assert_findings(CLEAN);
    fill(BUFFER, STREAM_A);
    assert_findings(RACE);
}

TEST(a_primary_event_orders_a_green_stream)
{
    program_with_a_green_stream();
    fill(BUFFER, NEW_STREAM);
    record_on(EVENT, NEW_STREAM);
    wait_event(STREAM_A, EVENT);
    fill(BUFFER, STREAM_A);
    assert_findings(CLEAN);
}
