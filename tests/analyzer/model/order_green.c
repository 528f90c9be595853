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

TEST(a_green_stream_has_its_primarys_peers)
{
    program_with_a_green_stream();
    in_context(SECOND_GPU);
    allocate_at(NEW_BUFFER);
    in_context(FIRST_GPU);
    enable_peer(SECOND_GPU);
    launch(WRITER, NEW_BUFFER, 1, NEW_STREAM);
    assert_findings(CLEAN);
}

TEST(a_green_stream_outlives_its_context_only_to_be_destroyed)
{
    program_with_a_green_stream();
    with_handles("cuGreenCtxDestroy", TRACE_OP_CONTEXT_DESTROY, (struct trace_handles){.object = GREEN});

    struct call *destroy = destroy_stream(NEW_STREAM);
    assert_findings(CLEAN);
    fails(destroy, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    assert_findings("error lifetime/use-after-reset");
}
