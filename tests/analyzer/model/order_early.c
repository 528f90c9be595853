/* Events and edges that fire before their kernel has ended, and graphs that kernels launch or change. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"

enum {
    THIRD_NODE = SECOND_NODE + 1
};

static void write_all(uint64_t buffer)
{
    struct access whole = certain(ACCESS_WRITE, buffer, BUFFER_SIZE);

    launch_inferred_on(buffer, STREAM_A, FOOTPRINT_EXHAUSTIVE, &whole);
}

static void write_twice_and_record(enum trace_record_flag flag)
{
    new_program();
    fill(OTHER_BUFFER, STREAM_A);
    write_all(BUFFER);
    record_on(EVENT, STREAM_A)->handles.flags = flag;
}

TEST(an_event_at_the_start_covers_only_earlier_work)
{
    write_twice_and_record(TRACE_RECORD_AT_KERNEL_START);
    wait_event(STREAM_B, EVENT);
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(CLEAN);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_programmatic_event_is_taken_to_order_a_stream_and_listed)
{
    write_twice_and_record(TRACE_RECORD_PROGRAMMATIC);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
    ck_assert_int_eq(unchecked_count("programmatic-launches"), 1);
}

TEST(a_programmatic_event_promises_the_host_only_earlier_work)
{
    write_twice_and_record(TRACE_RECORD_PROGRAMMATIC);
    sync_event(EVENT);
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(CLEAN);
    fill(BUFFER, STREAM_B);
    assert_findings(HIDDEN_RACE);
}

static const struct {
    enum trace_edge_kind kind;
    uint64_t target;
    const char *findings;
} third_nodes[] = {
    {TRACE_EDGE_AFTER_START, OTHER_BUFFER, CLEAN},
    {TRACE_EDGE_AFTER_START, BUFFER, RACE},
    {TRACE_EDGE_PROGRAMMATIC, BUFFER, CLEAN},
};

TABLE_TEST(an_edge_orders_what_its_kind_says, third_nodes)
{
    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, fill(OTHER_BUFFER, 0));
    as_node(SECOND_NODE, fill(BUFFER, 0));
    as_node((int)THIRD_NODE, fill(third_nodes[row].target, 0));
    add_edge(SECOND_NODE, (int)THIRD_NODE)->part.edge_kind = third_nodes[row].kind;
    add_edge(FIRST_NODE, SECOND_NODE);
    launch_graph(STREAM_A);
    fill(BUFFER, STREAM_A);
    assert_findings(third_nodes[row].findings);
    ck_assert_int_eq(unchecked_count("programmatic-launches"),
                     third_nodes[row].kind == TRACE_EDGE_PROGRAMMATIC);
}

TEST(an_upload_comes_after_earlier_launches)
{
    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, fill(BUFFER, 0));
    launch_graph(STREAM_A);
    launch_graph(STREAM_B)->head.record.op = TRACE_OP_GRAPH_UPLOAD;
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(a_graph_for_the_device_is_listed)
{
    new_program();
    on_graph(TRACE_OP_GRAPH_DEFINE, 0)->handles.flags = CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
    ck_assert_int_eq(unchecked_count("device-launched-graphs"), 1);
}

TEST(an_updatable_node_proves_nothing_even_after_the_host_sets_it)
{
    struct access whole = certain(ACCESS_WRITE, BUFFER, BUFFER_SIZE);

    new_program();
    instantiate_graph();
    for (int i = 0; i < 2; i++) {
        struct call *kernel = launch_inferred_on(BUFFER, 0, FOOTPRINT_EXHAUSTIVE, &whole);

        kernel->launch.flags = i ? 0 : TRACE_LAUNCH_UPDATABLE;
        as_node(FIRST_NODE, kernel);
    }
    launch_graph(STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings("note unsynchronized-kernel/undecided-conflict");
    ck_assert_int_eq(unchecked_count("updatable-nodes"), 1);
}

TEST(a_copy_node_finds_memory_that_came_after_the_listing)
{
    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, with_stale_target(copy_async(NEW_BUFFER, PINNED, 0)));
    allocate_at(NEW_BUFFER);
    launch_graph(STREAM_A);
    fill(NEW_BUFFER, STREAM_B);
    assert_findings(RACE);
}
