// Graphs that are refused an update, are uploaded, own their memory, or that kernels change or launch.
//
// tags gpu-only
// variant refusal_handled correct
// variant refusal_ignored
//   expect warning api-misuse/stale-graph @update @launch_after_update
// variant own_memory_copied_in_order correct
// variant own_memory_copied_on_other_branch
//   expect error unsynchronized-kernel/stream-race @fill_own @copy_own
// variant upload_behind_launch correct
// variant for_device_launch correct
// variant node_moved_by_kernel correct
#include "testapps/graph_helpers.cuh"

static cudaGraph_t increments(const TwoStreams &scene, int count)
{
    return captured(scene.producing, [&] {
        for (int i = 0; i < count; i++)
            increment<<<1, COUNT, 0, scene.producing>>>(scene.input, scene.input);
    });
}

template <bool handles_refusal> static bool update_to_another_shape()
{
    const TwoStreams scene;
    cudaGraphExec_t exec = instantiated(increments(scene, 1));
    cudaGraph_t longer = increments(scene, 2);
    cudaGraphExecUpdateResultInfo why;
    if (cudaGraphExecUpdate(exec, longer, &why) != cudaSuccess && handles_refusal) { // @update
        CHECK(cudaGraphExecDestroy(exec));
        exec = instantiated(longer);
    }
    cudaGetLastError();
    CHECK(cudaGraphLaunch(exec, scene.producing)); // @launch_after_update
    return device_holds(scene.input, 2);
}

template <Ordering ordering> static bool copy_own_memory()
{
    const TwoStreams scene;
    int *host = pinned_buffer(), *own = nullptr;
    cudaGraph_t graph = captured(scene.producing, [&] {
        CHECK(cudaMallocAsync(&own, BYTES, scene.producing));
        order_streams(scene.producing, scene.consuming);
        spin<<<1, 1, 0, scene.producing>>>();
        fill<<<1, COUNT, 0, scene.producing>>>(own, VALUE); // @fill_own
        scene.hand_over(ordering);
        CHECK(cudaMemcpyAsync(host, own, BYTES, cudaMemcpyDeviceToHost, scene.consuming)); // @copy_own
        order_streams(scene.consuming, scene.producing);
        CHECK(cudaFreeAsync(own, scene.producing));
    });
    CHECK(cudaGraphLaunch(instantiated(graph), scene.producing));
    CHECK(cudaDeviceSynchronize());
    return all_equal(host, VALUE);
}

static bool upload_behind_launch()
{
    const TwoStreams scene;
    cudaGraphExec_t exec = instantiated(captured(scene.producing, [&] { scene.produce(); }));
    CHECK(cudaGraphLaunch(exec, scene.producing));
    CHECK(cudaGraphUpload(exec, scene.consuming));
    scene.consume();
    return scene.consumed();
}

static bool for_device_launch()
{
    const TwoStreams scene;
    cudaGraphExec_t exec = instantiated(increments(scene, 1), cudaGraphInstantiateFlagDeviceLaunch);
    CHECK(cudaGraphLaunch(exec, scene.producing));
    return device_holds(scene.input, 1);
}

__global__ void retarget(cudaGraphDeviceNode_t node, int *target)
{
    cudaGraphKernelNodeSetParam(node, 0, target);
}

// The node's recorded target would race with the other stream.
static bool node_moved_by_kernel()
{
    const TwoStreams scene;
    int *spare = zeroed_buffer();
    cudaLaunchAttribute updatable = {cudaLaunchAttributeDeviceUpdatableKernelNode};
    updatable.val.deviceUpdatableKernelNode.deviceUpdatable = 1;
    const cudaLaunchConfig_t config = {1, COUNT, 0, scene.producing, &updatable, 1};
    cudaGraphExec_t exec = instantiated(
        captured(scene.producing, [&] { CHECK(cudaLaunchKernelEx(&config, fill, scene.input, VALUE)); }));
    CHECK(cudaGraphUpload(exec, scene.producing));
    retarget<<<1, 1, 0, scene.producing>>>(updatable.val.deviceUpdatableKernelNode.devNode, spare);
    CHECK(cudaGraphLaunch(exec, scene.producing));
    scene.consume();
    return scene.consumed(0) && device_holds(spare, VALUE);
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"refusal_handled", update_to_another_shape<true>},
                        {"refusal_ignored", update_to_another_shape<false>},
                        {"own_memory_copied_in_order", copy_own_memory<ORDERED>},
                        {"own_memory_copied_on_other_branch", copy_own_memory<UNORDERED>},
                        {"upload_behind_launch", upload_behind_launch},
                        {"for_device_launch", for_device_launch},
                        {"node_moved_by_kernel", node_moved_by_kernel}});
}
