// Programs that stall or go wrong if a progress marker adds order, or lands in a capture.
//
// tags gpu-only same-output
// variant programmatic_launch
// variant programmatic_launch_with_all
//   environment CUDATRACE_MARKERS=all
// variant one_connection
//   environment CUDA_DEVICE_MAX_CONNECTIONS=1
// variant many_streams
// variant blocking_streams
// variant blocking_streams_with_all
//   environment CUDATRACE_MARKERS=all
// variant capture
// variant capture_with_all
//   environment CUDATRACE_MARKERS=all
// variant reset
// variant deep_queue
#include "testapps/flag_wait.cuh"

#include <thread>
#include <vector>

constexpr unsigned long long MOST_NANOSECONDS = 3000000000ULL;
// Long enough for the recorder to ask about its events.
constexpr unsigned POLL_MICROSECONDS = 100000;

// Others must count `*left` down to 0 meanwhile.
__device__ void wait_until_zero(const volatile int *left, int *met)
{
    const unsigned long long deadline = nanoseconds() + MOST_NANOSECONDS;
    while (*left && nanoseconds() < deadline) {
    }
    *met = !*left;
}

__global__ void await_others(const volatile int *left, int *met)
{
    wait_until_zero(left, met);
}

__global__ void trigger_and_await_others(const volatile int *left, int *met)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    wait_until_zero(left, met);
}

__global__ void arrive(int *left)
{
    atomicSub(left, 1);
    __threadfence_system();
}

struct Meeting {
    int *left = device_buffer(), *met = pinned_buffer();

    explicit Meeting(int others)
    {
        cudaFuncAttributes attributes;
        load_kernels();
        CHECK(cudaFuncGetAttributes(&attributes, await_others));
        CHECK(cudaFuncGetAttributes(&attributes, trigger_and_await_others));
        CHECK(cudaFuncGetAttributes(&attributes, arrive));
        CHECK(cudaMemcpy(left, &others, sizeof others, cudaMemcpyHostToDevice));
        CHECK(cudaDeviceSynchronize());
    }

    bool took_place() const
    {
        return CHECK(cudaDeviceSynchronize()) && *met;
    }
};

static bool programmatic_launch()
{
    const Meeting meeting(1);
    int major = 0;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 9)
        skip("needs compute capability 9.0");
    cudaLaunchAttribute may_overlap = {};
    may_overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    may_overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {dim3(1), dim3(1), 0, new_stream(), &may_overlap, 1};
    trigger_and_await_others<<<1, 1, 0, launch.stream>>>(meeting.left, meeting.met);
    CHECK(cudaLaunchKernelEx(&launch, arrive, meeting.left));
    return meeting.took_place();
}

static bool meet_across_streams(int others, unsigned flags)
{
    const Meeting meeting(others);
    std::vector<cudaStream_t> streams(others + 1);
    for (cudaStream_t &stream : streams)
        stream = new_stream(flags);
    fill<<<1, COUNT>>>(device_buffer(), VALUE);
    await_others<<<1, 1, 0, streams[others]>>>(meeting.left, meeting.met);
    // A wait that no work follows.
    cudaEvent_t event = new_event();
    CHECK(cudaEventRecord(event, streams[0]));
    CHECK(cudaStreamWaitEvent(streams[others], event));
    // It never enters the legacy stream, which would make blocking streams wait.
    CHECK(cudaMemcpyAsync(meeting.met, meeting.left, 0, cudaMemcpyDefault, cudaStreamLegacy));
    for (int i = 0; i < others; i++)
        arrive<<<1, 1, 0, streams[i]>>>(meeting.left);
    return meeting.took_place();
}

static bool capture()
{
    int *captured = device_buffer(), *other = device_buffer();
    cudaStream_t stream = new_stream(), other_stream = new_stream();
    cudaGraph_t graph = nullptr;
    size_t nodes = 0;
    load_kernels();
    fill<<<1, COUNT, 0, stream>>>(captured, 0);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    fill<<<1, COUNT, 0, stream>>>(captured, VALUE);
    std::thread([=] { fill<<<1, COUNT, 0, other_stream>>>(other, VALUE); }).join();
    usleep(POLL_MICROSECONDS);
    increment<<<1, COUNT, 0, stream>>>(captured, captured);
    return CHECK(cudaStreamEndCapture(stream, &graph)) && CHECK(cudaGraphGetNodes(graph, nullptr, &nodes)) &&
           nodes == 2 && device_holds(other, VALUE) && device_holds(captured, 0);
}

static bool reset()
{
    bool is_right = true;
    for (int round = 0; round < 2; round++) {
        int *buffer = device_buffer();
        fill<<<1, COUNT>>>(buffer, round);
        is_right &= device_holds(buffer, round) && CHECK(cudaDeviceReset());
        usleep(POLL_MICROSECONDS);
    }
    return is_right;
}

// The driver's queue holds about a thousand launches, and markers must leave room for most of them.
static bool deep_queue()
{
    const Meeting meeting(1);
    int *buffer = device_buffer();
    cudaStream_t stream = new_stream(), other_stream = new_stream();
    await_others<<<1, 1, 0, stream>>>(meeting.left, meeting.met);
    for (int i = 0; i < 850; i++) {
        fill<<<1, COUNT, 0, stream>>>(buffer, i);
        usleep(200);
    }
    arrive<<<1, 1, 0, other_stream>>>(meeting.left);
    return meeting.took_place();
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"programmatic_launch", programmatic_launch},
        {"programmatic_launch_with_all", programmatic_launch},
        {"one_connection", [] { return meet_across_streams(1, cudaStreamNonBlocking); }},
        {"many_streams", [] { return meet_across_streams(40, cudaStreamNonBlocking); }},
        {"blocking_streams", [] { return meet_across_streams(2, cudaStreamDefault); }},
        {"blocking_streams_with_all", [] { return meet_across_streams(2, cudaStreamDefault); }},
        {"capture", capture},
        {"capture_with_all", capture},
        {"reset", reset},
        {"deep_queue", deep_queue},
    };
    return run_variant(argc, argv, variants);
}
