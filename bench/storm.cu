// Host cost per call: empty launches, event records and small copies, as fast as threads can issue them.
// For each count read from the FIFO, every thread makes that many calls of each kind, and one prints its
// times.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <thread>
#include <vector>

// Small enough that the stream's queue never fills and blocks the caller.
constexpr int BATCH = 500;

__global__ void touch(float *out, const float *in, int n)
{
    if (n < 0)
        *out = *in;
}

template <class Call> double median_nanoseconds(int calls, cudaStream_t stream, Call call)
{
    std::vector<double> batches;
    for (int done = 0; done < calls; done += BATCH) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < BATCH; i++)
            call();
        const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
        batches.push_back(elapsed.count() / BATCH);
        cudaStreamSynchronize(stream);
    }
    std::sort(batches.begin(), batches.end());
    return batches[batches.size() / 2];
}

static pthread_barrier_t barrier;

// Only one thread has the file. Gives 0 at its end.
static int next_request(FILE *requests)
{
    static int shared_calls;

    if (requests && fscanf(requests, "%d", &shared_calls) != 1)
        shared_calls = 0;
    pthread_barrier_wait(&barrier);
    const int calls = shared_calls;
    pthread_barrier_wait(&barrier);
    return calls;
}

static void storm(FILE *requests)
{
    float *out, *in, *host;
    cudaStream_t stream;
    cudaEvent_t event;
    int device;
    cudaSetDevice(0);
    cudaMalloc(&out, 4096);
    cudaMalloc(&in, 4096);
    cudaMallocHost(&host, 4096);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    if (requests)
        puts("ready");
    for (int calls; (calls = next_request(requests)) > 0;) {
        const auto time = [&](auto call) { return median_nanoseconds(calls, stream, call); };
        const double launch = time([&] { touch<<<1, 32, 0, stream>>>(out, in, 1); });
        const double record = time([&] { cudaEventRecord(event, stream); });
        const double copy = time([&] { cudaMemcpyAsync(out, host, 256, cudaMemcpyHostToDevice, stream); });
        const double get_device = time([&] { cudaGetDevice(&device); });
        if (const cudaError_t error = cudaGetLastError()) {
            fprintf(stderr, "storm: %s\n", cudaGetErrorString(error));
            _Exit(1);
        }
        if (requests)
            printf("launch=%.0f record=%.0f copy=%.0f getdevice=%.0f ns\n", launch, record, copy, get_device);
    }
}

int main(int argc, char **argv)
{
    const int threads = argc == 3 ? atoi(argv[1]) : 0;
    FILE *requests = threads > 0 ? fopen(argv[2], "r") : nullptr;
    if (!requests) {
        fprintf(stderr, "usage: %s THREADS FIFO\n", argv[0]);
        return 2;
    }
    setlinebuf(stdout);
    pthread_barrier_init(&barrier, nullptr, threads);
    std::vector<std::thread> pool;
    for (int i = 0; i < threads; i++)
        pool.emplace_back(storm, i == 0 ? requests : nullptr);
    for (auto &thread : pool)
        thread.join();
}
