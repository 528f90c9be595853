/* Graphs, and the captures that make them. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"

static void program_with_two_fills_in_a_graph(void)
{
    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, fill(BUFFER, 0));
    as_node(SECOND_NODE, fill(BUFFER, 0));
}

static void program_with_a_chain(void)
{
    program_with_two_fills_in_a_graph();
    add_edge(FIRST_NODE, SECOND_NODE);
}

TEST(branches_of_a_graph_race)
{
    program_with_two_fills_in_a_graph();
    assert_findings(CLEAN);
    launch_graph(STREAM_A);
    assert_findings(RACE);
    assert_says("message", "another branch");
}

TEST(a_disabled_node_does_nothing)
{
    program_with_two_fills_in_a_graph();
    on_graph(TRACE_OP_GRAPH_ENABLE, SECOND_NODE);
    launch_graph(STREAM_A);
    assert_findings(CLEAN);
}

TEST(a_graph_takes_its_turn_in_its_stream_only)
{
    program_with_a_chain();
    fill(BUFFER, STREAM_A);
    launch_graph(STREAM_A);
    fill(BUFFER, STREAM_A);
    sync_stream(STREAM_A);
    launch_graph(STREAM_A);
    assert_findings(CLEAN);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(launches_of_one_graph_run_in_order)
{
    program_with_a_chain();
    launch_graph(STREAM_A);
    launch_graph(STREAM_B);
    assert_findings(CLEAN);
}

TEST(a_graph_changed_unseen_is_not_judged)
{
    program_with_two_fills_in_a_graph();
    on_graph(TRACE_OP_GRAPH_CHANGE, 0);
    launch_graph(STREAM_A);
    assert_findings(CLEAN);
    ck_assert_int_eq(unchecked_count("unknown-graphs"), 1);
}

static void program_that_captures(void)
{
    new_program();
    on_stream("cuStreamBeginCapture", TRACE_OP_CAPTURE_BEGIN, STREAM_A, 0);
}

TEST(captured_work_does_not_run)
{
    program_that_captures();
    flagged(fill(BUFFER, STREAM_A), TRACE_CALL_CAPTURED);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

static const struct {
    enum test_thread thread;
    const char *findings;
} capture_breakers[] = {
    {WORKER, "error cross-thread/capture-broken"},
    {MAIN_THREAD, "error api-misuse/failed-call"},
};

TABLE_TEST(a_broken_capture_is_one_finding, capture_breakers)
{
    program_that_captures();
    on_thread(capture_breakers[row].thread);
    fails(sync_context(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    on_thread(MAIN_THREAD);
    fails(on_stream("cuStreamEndCapture", TRACE_OP_CAPTURE_END, STREAM_A, 0),
          CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_findings(capture_breakers[row].findings);
}
