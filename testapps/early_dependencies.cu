// Events that a launch records itself, before its kernel has ended, in streams and as edges of a graph.
//
// tags gpu-only
// variant programmatic correct
// variant programmatic_in_graph correct
// variant at_start_for_earlier_work correct
// variant at_start_for_earlier_work_in_graph correct
// variant at_start_for_own_output
//   expect error unsynchronized-kernel/stream-race @produce @consume "when the kernel starts"
// variant at_start_for_own_output_in_graph
//   expect error unsynchronized-kernel/stream-race @produce @consume
#include "testapps/graph_helpers.cuh"

__global__ void fill_and_trigger(int *output, int value)
{
    output[threadIdx.x] = value;
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__global__ void wait_and_increment(int *output, const int *input)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    output[threadIdx.x] = input[threadIdx.x] + 1;
}

enum Dependency {
    PROGRAMMATIC,
    AT_START_FOR_EARLIER_WORK,
    AT_START_FOR_OWN_OUTPUT
};

static void hand_over(const TwoStreams &scene, Dependency dependency, int *spare)
{
    cudaEvent_t ready = new_event();
    cudaLaunchAttribute record = {};
    const cudaLaunchConfig_t config = {1, COUNT, 0, scene.producing, &record, 1};
    if (dependency == PROGRAMMATIC) {
        record.id = cudaLaunchAttributeProgrammaticEvent;
        record.val.programmaticEvent.event = ready;
    } else {
        record.id = cudaLaunchAttributeLaunchCompletionEvent;
        record.val.launchCompletionEvent.event = ready;
    }
    if (dependency == AT_START_FOR_EARLIER_WORK)
        scene.produce();
    int *target = dependency == AT_START_FOR_EARLIER_WORK ? spare : scene.input;
    CHECK(cudaLaunchKernelEx(&config, fill_and_trigger, target, VALUE)); // @produce
    CHECK(cudaStreamWaitEvent(scene.consuming, ready));
    wait_and_increment<<<1, COUNT, 0, scene.consuming>>>(scene.output, scene.input); // @consume
    order_streams(scene.consuming, scene.producing);
}

template <Dependency dependency, bool in_graph> static bool run()
{
    int major = 0;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 9)
        skip("needs compute capability 9.0");
    const TwoStreams scene;
    int *spare = device_buffer();
    const auto enqueue = [&] { hand_over(scene, dependency, spare); };
    if (in_graph)
        CHECK(cudaGraphLaunch(instantiated(captured(scene.producing, enqueue)), scene.producing));
    else
        enqueue();
    return scene.consumed();
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"programmatic", run<PROGRAMMATIC, false>},
                        {"programmatic_in_graph", run<PROGRAMMATIC, true>},
                        {"at_start_for_earlier_work", run<AT_START_FOR_EARLIER_WORK, false>},
                        {"at_start_for_earlier_work_in_graph", run<AT_START_FOR_EARLIER_WORK, true>},
                        {"at_start_for_own_output", run<AT_START_FOR_OWN_OUTPUT, false>},
                        {"at_start_for_own_output_in_graph", run<AT_START_FOR_OWN_OUTPUT, true>}});
}
