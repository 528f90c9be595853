// A correct program that gives the analyzer a mixed trace of any size. Each pipeline is a copy stream and
// a compute stream. All read one table of weights and keep their tensors in one arena, as under a caching
// allocator, so every kernel overlaps others in the same allocation and its machine code has to be read.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

constexpr int ELEMENTS = 1024, BLOCK = 256, GRID = ELEMENTS / BLOCK, TENSORS = 3;
constexpr size_t BYTES = ELEMENTS * sizeof(float);
constexpr int ROUNDS_PER_WAIT = 8, ROUNDS_PER_REALLOCATION = 16;
constexpr int ROUNDS_PER_SHORT_THREAD = 8;
constexpr double CALLS_PER_ROUND = 12.25;

struct Options {
    long events = 1000000, threads = 4, streams = 16, allocations = 256;
    long arena = 1;       // 0: each tensor is an allocation of its own
    long synchronize = 1; // 0: the host waits only at the end
    long short_lived = 0; // 1: new streams and events for each round, and a new thread every few
    long new_scalars = 0; // 1: one launch of each round has arguments that were never seen before
};

__global__ void scale(float *out, const float *in, const float *weights, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = in[i] * weights[i];
}

__global__ void accumulate(float *sum, const float *in, float factor, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum[i] += factor * in[i];
}

__global__ void rectify(float *values, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] = fmaxf(values[i], 0);
}

struct Pipeline {
    const float *weights;
    float *input, *hidden, *output, *host;
    std::vector<float *> buffers;
    cudaStream_t copies, compute;
    cudaEvent_t uploaded, finished;
    long round = 0;

    void open()
    {
        cudaStreamCreateWithFlags(&copies, cudaStreamNonBlocking);
        cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking);
        cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming);
    }

    void close()
    {
        cudaEventDestroy(uploaded);
        cudaStreamDestroy(copies);
        cudaStreamDestroy(compute);
    }

    void run_round(const Options &options)
    {
        float *&buffer = buffers[round++ % buffers.size()];
        if (options.short_lived) {
            close();
            open();
        }
        cudaStreamWaitEvent(copies, finished);
        cudaMemcpyAsync(input, host, BYTES, cudaMemcpyHostToDevice, copies);
        cudaEventRecord(uploaded, copies);
        cudaStreamWaitEvent(compute, uploaded);
        cudaMemsetAsync(output, 0, BYTES, compute);
        scale<<<GRID, BLOCK, 0, compute>>>(hidden, input, weights, ELEMENTS);
        rectify<<<GRID, BLOCK, 0, compute>>>(hidden, ELEMENTS);
        accumulate<<<GRID, BLOCK, 0, compute>>>(output, hidden, options.new_scalars ? round : 1, ELEMENTS);
        accumulate<<<GRID, BLOCK, 0, compute>>>(buffer, output, 1, ELEMENTS);
        rectify<<<GRID, BLOCK, 0, compute>>>(buffer, ELEMENTS);
        cudaMemcpyAsync(host, output, BYTES, cudaMemcpyDeviceToHost, compute);
        cudaEventRecord(finished, compute);
        if (!options.synchronize || round % ROUNDS_PER_WAIT)
            return;
        cudaStreamSynchronize(compute);
        if (round % ROUNDS_PER_REALLOCATION == 0) {
            cudaFree(buffer);
            cudaMalloc(&buffer, BYTES);
        }
    }
};

static void run_rounds(const Options &options, std::vector<Pipeline> &pipelines, long first, long end)
{
    cudaSetDevice(0);
    for (long round = first; round < end; round++)
        pipelines[round % pipelines.size()].run_round(options);
    if (const cudaError_t error = cudaGetLastError()) {
        fprintf(stderr, "a call failed: %s\n", cudaGetErrorName(error));
        exit(1);
    }
}

static void serve(const Options &options, std::vector<Pipeline> &pipelines)
{
    const long rounds = options.events / CALLS_PER_ROUND / options.threads;
    const long share = options.short_lived ? ROUNDS_PER_SHORT_THREAD : rounds;
    for (long first = 0; first < rounds; first += share)
        std::thread([&] { run_rounds(options, pipelines, first, std::min(first + share, rounds)); }).join();
}

static bool parse(Options &options, const char *argument)
{
    return sscanf(argument, "events=%ld", &options.events) > 0 ||
           sscanf(argument, "threads=%ld", &options.threads) > 0 ||
           sscanf(argument, "streams=%ld", &options.streams) > 0 ||
           sscanf(argument, "allocations=%ld", &options.allocations) > 0 ||
           sscanf(argument, "arena=%ld", &options.arena) > 0 ||
           sscanf(argument, "synchronize=%ld", &options.synchronize) > 0 ||
           sscanf(argument, "short_lived=%ld", &options.short_lived) > 0 ||
           sscanf(argument, "new_scalars=%ld", &options.new_scalars) > 0;
}

int main(int argc, char **argv)
{
    Options options;
    if (!std::all_of(argv + 1, argv + argc, [&](const char *argument) { return parse(options, argument); }) ||
        options.threads < 1 || options.streams < 2 * options.threads ||
        options.allocations < options.streams / 2) {
        fprintf(stderr, "usage: %s [OPTION=NUMBER]..., with two streams a thread and a buffer for each two\n",
                argv[0]);
        return 2;
    }

    const long count = options.streams / 2;
    float *weights, *arena, *host;
    cudaSetDevice(0);
    cudaMalloc(&weights, BYTES);
    cudaMalloc(&arena, count * TENSORS * BYTES);
    cudaMallocHost(&host, count * BYTES);
    std::vector<std::vector<Pipeline>> of_thread(options.threads);
    for (long i = 0; i < count; i++) {
        float *tensors = arena + i * TENSORS * ELEMENTS;
        Pipeline pipeline{weights, tensors, tensors + ELEMENTS, tensors + 2 * ELEMENTS, host + i * ELEMENTS};
        if (!options.arena)
            for (float **tensor : {&pipeline.input, &pipeline.hidden, &pipeline.output})
                cudaMalloc(tensor, BYTES);
        pipeline.buffers.resize(options.allocations / count);
        for (float *&buffer : pipeline.buffers)
            cudaMalloc(&buffer, BYTES);
        pipeline.open();
        cudaEventCreateWithFlags(&pipeline.finished, cudaEventDisableTiming);
        cudaEventRecord(pipeline.finished, pipeline.compute);
        of_thread[i % options.threads].push_back(pipeline);
    }

    std::vector<std::thread> threads;
    for (auto &pipelines : of_thread)
        threads.emplace_back([&] { serve(options, pipelines); });
    for (auto &thread : threads)
        thread.join();
    return cudaDeviceSynchronize() != cudaSuccess;
}
