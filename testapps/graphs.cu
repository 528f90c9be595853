// Races inside a graph and between a replay and another stream, however the graph was built or changed.
//
// tags gpu-only
// variant captured correct
// variant captured_without_edge
//   expect error unsynchronized-kernel/stream-race @forked_produce @forked_consume @replay
// variant explicit correct
// variant explicit_without_edge
//   expect error unsynchronized-kernel/stream-race @add_fill @add_increment @replay
// variant child correct
// variant child_without_edge
//   expect error unsynchronized-kernel/stream-race @produce @add_increment @replay
// variant replay_then_wait correct
// variant replay_without_wait
//   expect error unsynchronized-kernel/stream-race @produce @consume @replay
// variant updated_off_buffer correct
// variant updated_onto_buffer
//   expect error unsynchronized-kernel/stream-race @produce @consume @replay
// variant node_moved_off_buffer correct
// variant node_moved_onto_buffer
//   expect error unsynchronized-kernel/stream-race @consume @replay "fill"
// variant node_disabled correct
// variant node_enabled_again
//   expect error unsynchronized-kernel/stream-race @add_fill @consume @replay
// variant one_exec_on_two_streams correct
// variant two_execs_on_two_streams
//   expect error unsynchronized-kernel/stream-race @produce @replay
// variant event_nodes correct
// variant event_nodes_without_wait
//   expect error unsynchronized-kernel/stream-race @produce_and_record @wait_and_consume @replay
// variant memory_nodes correct
// variant memory_node_freed_early
//   expect error lifetime/free-while-in-use @free_node @use_node_memory
// variant malloc_beside_thread_local_capture correct
// variant malloc_beside_global_capture
//   expect error cross-thread/capture-broken @malloc @begin_capture
#include "testapps/two_streams.cuh"

#include <functional>
#include <thread>

enum Move {
    OFF_INPUT,
    ONTO_INPUT
};

static cudaGraph_t capture(cudaStream_t stream, const std::function<void()> &enqueue,
                           cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
{
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(stream, mode)); // @begin_capture
    enqueue();
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraph_t new_graph()
{
    cudaGraph_t graph = nullptr;
    CHECK(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t exec = nullptr;
    if (!CHECK(cudaGraphInstantiate(&exec, graph)))
        std::exit(1);
    return exec;
}

static void replay(cudaGraphExec_t exec, cudaStream_t stream)
{
    CHECK(cudaGraphLaunch(exec, stream)); // @replay
}

static cudaGraph_t capture_producer(TwoStreams scene, int *target)
{
    scene.input = target;
    return capture(scene.producing, [&] {
        scene.produce(); // @produce
    });
}

template <typename Kernel> static cudaKernelNodeParams node_for(Kernel *kernel, void **arguments)
{
    cudaKernelNodeParams node = {};
    node.func = reinterpret_cast<void *>(kernel);
    node.gridDim = dim3(1);
    node.blockDim = dim3(COUNT);
    node.kernelParams = arguments;
    return node;
}

struct FillNode {
    int *target;
    int value = VALUE;
    void *arguments[2] = {&target, &value};
    cudaKernelNodeParams parameters = node_for(fill, arguments);
};

static cudaGraphNode_t add_fill(cudaGraph_t graph, int *target)
{
    cudaGraphNode_t node = nullptr;
    const FillNode filling{target};
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &filling.parameters)); // @add_fill
    return node;
}

static bool add_consumer_and_run(TwoStreams scene, cudaGraph_t graph, cudaGraphNode_t producer,
                                 Ordering ordering)
{
    cudaGraphNode_t node = nullptr;
    void *arguments[] = {&scene.output, &scene.input};
    const cudaKernelNodeParams parameters = node_for(increment, arguments);
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters)); // @add_increment
    if (ordering == ORDERED)
        CHECK(cudaGraphAddDependencies(graph, &producer, &node, nullptr, 1));
    replay(instantiate(graph), scene.producing);
    return scene.consumed();
}

static bool fork_and_join(Ordering ordering)
{
    const TwoStreams scene;
    cudaGraphExec_t exec = instantiate(capture(scene.producing, [&] {
        order_streams(scene.producing, scene.consuming);
        scene.produce(); // @forked_produce
        scene.hand_over(ordering);
        scene.consume(); // @forked_consume
        order_streams(scene.consuming, scene.producing);
    }));
    replay(exec, scene.producing);
    return scene.consumed();
}

static bool explicit_nodes(Ordering ordering)
{
    const TwoStreams scene;
    cudaGraph_t graph = new_graph();
    return add_consumer_and_run(scene, graph, add_fill(graph, scene.input), ordering);
}

static bool child_graph(Ordering ordering)
{
    const TwoStreams scene;
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t child = nullptr;
    CHECK(cudaGraphAddChildGraphNode(&child, graph, nullptr, 0, capture_producer(scene, scene.input)));
    return add_consumer_and_run(scene, graph, child, ordering);
}

static void replay_and_consume(const TwoStreams &scene, cudaGraphExec_t exec, Ordering ordering = UNORDERED)
{
    spin<<<1, 1, 0, scene.producing>>>();
    replay(exec, scene.producing);
    scene.hand_over(ordering);
    scene.consume(); // @consume
}

static bool replay_beside_stream(Ordering ordering)
{
    const TwoStreams scene;
    replay_and_consume(scene, instantiate(capture_producer(scene, scene.input)), ordering);
    return scene.consumed();
}

static bool update_exec(Move move)
{
    const TwoStreams scene;
    int *before = scene.input, *after = device_buffer();
    if (move == ONTO_INPUT)
        std::swap(before, after);
    cudaGraphExec_t exec = instantiate(capture_producer(scene, before));
    cudaGraphExecUpdateResultInfo outcome;
    CHECK(cudaGraphExecUpdate(exec, capture_producer(scene, after), &outcome));
    replay_and_consume(scene, exec);
    return scene.consumed(move == ONTO_INPUT ? VALUE : 0);
}

static bool update_node(Move move)
{
    const TwoStreams scene;
    int *spare = device_buffer();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node = add_fill(graph, move == ONTO_INPUT ? spare : scene.input);
    cudaGraphExec_t exec = instantiate(graph);
    const FillNode moved{move == ONTO_INPUT ? scene.input : spare};
    CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &moved.parameters));
    replay_and_consume(scene, exec);
    return scene.consumed(move == ONTO_INPUT ? VALUE : 0);
}

static bool disable_node(bool enable_again)
{
    const TwoStreams scene;
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node = add_fill(graph, scene.input);
    cudaGraphExec_t exec = instantiate(graph);
    CHECK(cudaGraphNodeSetEnabled(exec, node, 0));
    if (enable_again)
        CHECK(cudaGraphNodeSetEnabled(exec, node, 1));
    replay_and_consume(scene, exec);
    return scene.consumed(enable_again ? VALUE : 0);
}

static bool replay_on_two_streams(bool share_exec)
{
    const TwoStreams scene;
    cudaGraph_t graph = capture_producer(scene, scene.input);
    cudaGraphExec_t first = instantiate(graph);
    cudaGraphExec_t second = share_exec ? first : instantiate(graph);
    replay(first, scene.producing);
    replay(second, scene.consuming);
    return device_holds(scene.input, VALUE);
}

static bool event_nodes(Ordering ordering)
{
    const TwoStreams scene;
    cudaEvent_t produced = new_event();
    cudaGraphExec_t producer = instantiate(capture(scene.producing, [&] {
        scene.produce(); // @produce_and_record
        CHECK(cudaEventRecordWithFlags(produced, scene.producing, cudaEventRecordExternal));
    }));
    cudaGraphExec_t consumer = instantiate(capture(scene.consuming, [&] {
        if (ordering == ORDERED)
            CHECK(cudaStreamWaitEvent(scene.consuming, produced, cudaEventWaitExternal));
        scene.consume(); // @wait_and_consume
    }));
    replay(producer, scene.producing);
    replay(consumer, scene.consuming);
    return scene.consumed();
}

// A graph's memory stays mapped after its free node, so the early free does not fault.
static bool memory_nodes(Ordering ordering)
{
    TwoStreams scene;
    cudaGraphExec_t exec = instantiate(capture(scene.producing, [&] {
        CHECK(cudaMallocAsync(&scene.input, BYTES, scene.producing));
        scene.produce();
        scene.hand_over(ORDERED);
        scene.consume(); // @use_node_memory
        if (ordering == ORDERED)
            order_streams(scene.consuming, scene.producing);
        CHECK(cudaFreeAsync(scene.input, scene.producing)); // @free_node
        order_streams(scene.consuming, scene.producing);
    }));
    replay(exec, scene.producing);
    replay(exec, scene.producing);
    return scene.consumed();
}

static void allocate()
{
    void *buffer = nullptr;
    CHECK(cudaMalloc(&buffer, BYTES)); // @malloc
}

static bool malloc_beside_capture(cudaStreamCaptureMode mode)
{
    const TwoStreams scene;
    const auto produce_while_another_thread_allocates = [&] {
        scene.produce();
        std::thread(allocate).join();
    };
    cudaGraph_t graph = capture(scene.producing, produce_while_another_thread_allocates, mode);
    if (!graph)
        return false;
    replay(instantiate(graph), scene.producing);
    return device_holds(scene.input, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"captured", [] { return fork_and_join(ORDERED); }},
        {"captured_without_edge", [] { return fork_and_join(UNORDERED); }},
        {"explicit", [] { return explicit_nodes(ORDERED); }},
        {"explicit_without_edge", [] { return explicit_nodes(UNORDERED); }},
        {"child", [] { return child_graph(ORDERED); }},
        {"child_without_edge", [] { return child_graph(UNORDERED); }},
        {"replay_then_wait", [] { return replay_beside_stream(ORDERED); }},
        {"replay_without_wait", [] { return replay_beside_stream(UNORDERED); }},
        {"updated_off_buffer", [] { return update_exec(OFF_INPUT); }},
        {"updated_onto_buffer", [] { return update_exec(ONTO_INPUT); }},
        {"node_moved_off_buffer", [] { return update_node(OFF_INPUT); }},
        {"node_moved_onto_buffer", [] { return update_node(ONTO_INPUT); }},
        {"node_disabled", [] { return disable_node(false); }},
        {"node_enabled_again", [] { return disable_node(true); }},
        {"one_exec_on_two_streams", [] { return replay_on_two_streams(true); }},
        {"two_execs_on_two_streams", [] { return replay_on_two_streams(false); }},
        {"event_nodes", [] { return event_nodes(ORDERED); }},
        {"event_nodes_without_wait", [] { return event_nodes(UNORDERED); }},
        {"memory_nodes", [] { return memory_nodes(ORDERED); }},
        {"memory_node_freed_early", [] { return memory_nodes(UNORDERED); }},
        {"malloc_beside_thread_local_capture",
         [] { return malloc_beside_capture(cudaStreamCaptureModeThreadLocal); }},
        {"malloc_beside_global_capture", [] { return malloc_beside_capture(cudaStreamCaptureModeGlobal); }},
    };
    return run_variant(argc, argv, variants);
}
