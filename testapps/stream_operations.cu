// The less common things that a stream can hold, and the less common streams.
//
// tags gpu-only
// flags -lcuda
// variant host_function correct
// variant callback correct
// variant host_function_too_early
//   expect error cross-thread/stream-race @produce_after_signal @consume_on_signal threads=2
// variant value_written_then_awaited correct
// variant value_awaited_then_written correct
// variant value_not_awaited
//   expect error unsynchronized-kernel/stream-race @produce_and_write @consume_on_value
// variant batch correct
// variant batch_without_wait
//   expect error unsynchronized-kernel/stream-race @batch @consume_batch
// variant prefetch_beside_kernel correct
// variant prefetch_instead_of_wait
//   expect error unsynchronized-kernel/stream-race @produce_managed @consume_managed
// variant green_contexts correct
// variant green_contexts_without_wait
//   expect error unsynchronized-kernel/stream-race @produce_green @consume_green
// variant dependent_launch correct
#include "testapps/two_streams.cuh"

#include <cuda.h>
#include <future>
#include <thread>

using Signal = std::promise<void>;

static void raise_signal(void *signal)
{
    static_cast<Signal *>(signal)->set_value();
}

static void signal_by_host_function(const TwoStreams &scene, Signal &signal)
{
    scene.produce();
    CHECK(cudaLaunchHostFunc(scene.producing, raise_signal, &signal));
}

static void signal_by_callback(const TwoStreams &scene, Signal &signal)
{
    const cudaStreamCallback_t callback = [](cudaStream_t, cudaError_t, void *data) { raise_signal(data); };
    scene.produce();
    CHECK(cudaStreamAddCallback(scene.producing, callback, &signal, 0));
}

static void signal_too_early(const TwoStreams &scene, Signal &signal)
{
    CHECK(cudaLaunchHostFunc(scene.producing, raise_signal, &signal));
    scene.produce(); // @produce_after_signal
}

static bool consume_on_signal(void (*produce_and_signal)(const TwoStreams &, Signal &))
{
    const TwoStreams scene;
    Signal signal;
    std::future<void> raised = signal.get_future();
    produce_and_signal(scene, signal);
    std::thread([&] {
        CHECK(cudaSetDevice(0));
        raised.wait();
        scene.consume(); // @consume_on_signal
    }).join();
    return scene.consumed();
}

static bool hand_over_by_value(Ordering ordering, bool queue_consumer_first)
{
    const TwoStreams scene;
    const CUdeviceptr flag = reinterpret_cast<CUdeviceptr>(zeroed_buffer());
    const auto consume = [&] {
        if (ordering == ORDERED)
            CHECK(cuStreamWaitValue32(scene.consuming, flag, 1, CU_STREAM_WAIT_VALUE_GEQ));
        scene.consume(); // @consume_on_value
    };
    // A first launch may wait for the device, which it must not do behind a blocked stream.
    scene.produce();
    scene.hand_over(ORDERED);
    scene.consume();
    CHECK(cudaMemsetAsync(scene.input, 0, BYTES, scene.consuming));
    CHECK(cudaDeviceSynchronize());

    if (queue_consumer_first)
        consume();
    scene.produce(); // @produce_and_write
    CHECK(cuStreamWriteValue32(scene.producing, flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT));
    if (!queue_consumer_first)
        consume();
    return scene.consumed();
}

static bool batched_upload(Ordering ordering)
{
    const TwoStreams scene;
    void *targets[] = {device_buffer(), scene.input};
    const void *sources[] = {pinned_buffer(), pinned_buffer(VALUE)};
    size_t sizes[] = {BYTES, BYTES};
    size_t first = 0;
    cudaMemcpyAttributes in_order = {};
    in_order.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    spin<<<1, 1, 0, scene.producing>>>();
    CHECK(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &in_order, &first, 1, scene.producing)); // @batch
    scene.hand_over(ordering);
    scene.consume(); // @consume_batch
    return scene.consumed();
}

// A prefetch neither conflicts with the producer nor waits for it.
static bool prefetch(Ordering ordering)
{
    TwoStreams scene;
    if (!CHECK(cudaMallocManaged(&scene.input, BYTES)))
        return false;
    const cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
    scene.produce(); // @produce_managed
    CHECK(cudaMemPrefetchAsync(scene.input, BYTES, device, 0, scene.consuming));
    scene.hand_over(ordering);
    scene.consume(); // @consume_managed
    return scene.consumed();
}

static cudaStream_t green_stream(CUdevice device, CUdevResource *processors)
{
    CUdevResourceDesc description = nullptr;
    CUgreenCtx context = nullptr;
    CUstream stream = nullptr;
    if (!CHECK(cuDevResourceGenerateDesc(&description, processors, 1)) ||
        !CHECK(cuGreenCtxCreate(&context, description, device, CU_GREEN_CTX_DEFAULT_STREAM)) ||
        !CHECK(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0)))
        std::exit(1);
    return stream;
}

static bool green_contexts(Ordering ordering)
{
    TwoStreams scene;
    CUdevice device;
    CUdevResource whole = {}, parts[2] = {};
    unsigned part_count = 2;
    const unsigned processors_per_part = 8;
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetDevResource(device, &whole, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(parts, &part_count, &whole, nullptr, 0, processors_per_part));
    scene.producing = green_stream(device, &parts[0]);
    scene.consuming = green_stream(device, &parts[1]);
    scene.produce(); // @produce_green
    scene.hand_over(ordering);
    scene.consume(); // @consume_green
    return scene.consumed();
}

__global__ void release_dependents_then_fill(int *output, int value)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    output[threadIdx.x] = value;
}

__global__ void await_producer_then_increment(int *output, const int *input)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    output[threadIdx.x] = input[threadIdx.x] + 1;
}

static bool dependent_launch()
{
    const TwoStreams scene;
    int major = 0;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 9)
        skip("needs compute capability 9.0");
    cudaLaunchAttribute may_overlap = {};
    may_overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    may_overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {dim3(1), dim3(COUNT), 0, scene.producing, &may_overlap, 1};
    release_dependents_then_fill<<<1, COUNT, 0, scene.producing>>>(scene.input, VALUE);
    CHECK(cudaLaunchKernelEx(&launch, await_producer_then_increment, scene.output, scene.input));
    return scene.consumed();
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"host_function", [] { return consume_on_signal(signal_by_host_function); }},
        {"callback", [] { return consume_on_signal(signal_by_callback); }},
        {"host_function_too_early", [] { return consume_on_signal(signal_too_early); }},
        {"value_written_then_awaited", [] { return hand_over_by_value(ORDERED, false); }},
        {"value_awaited_then_written", [] { return hand_over_by_value(ORDERED, true); }},
        {"value_not_awaited", [] { return hand_over_by_value(UNORDERED, false); }},
        {"batch", [] { return batched_upload(ORDERED); }},
        {"batch_without_wait", [] { return batched_upload(UNORDERED); }},
        {"prefetch_beside_kernel", [] { return prefetch(ORDERED); }},
        {"prefetch_instead_of_wait", [] { return prefetch(UNORDERED); }},
        {"green_contexts", [] { return green_contexts(ORDERED); }},
        {"green_contexts_without_wait", [] { return green_contexts(UNORDERED); }},
        {"dependent_launch", dependent_launch},
    };
    die_if_stuck();
    return run_variant(argc, argv, variants);
}
