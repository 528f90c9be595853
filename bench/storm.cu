// Host cost per call: empty launches, event records and small copies, as fast as threads can issue them.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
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

static void storm(int calls, bool prints)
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
    const auto time = [&](auto call) { return median_nanoseconds(calls, stream, call); };
    const double launch = time([&] { touch<<<1, 32, 0, stream>>>(out, in, 1); });
    const double record = time([&] { cudaEventRecord(event, stream); });
    const double copy = time([&] { cudaMemcpyAsync(out, host, 256, cudaMemcpyHostToDevice, stream); });
    const double get_device = time([&] { cudaGetDevice(&device); });
    if (prints)
        printf("launch=%.0f record=%.0f copy=%.0f getdevice=%.0f ns err=%d\n", launch, record, copy,
               get_device, cudaGetLastError());
}

int main(int argc, char **argv)
{
    const int calls = argc > 1 ? atoi(argv[1]) : 0;
    const int threads = argc > 2 ? atoi(argv[2]) : 1;
    if (calls < 1) {
        fprintf(stderr, "usage: %s CALLS [THREADS]\n", argv[0]);
        return 2;
    }
    std::vector<std::thread> pool;
    for (int i = 0; i < threads; i++)
        pool.emplace_back(storm, calls, i == 0);
    for (auto &thread : pool)
        thread.join();
}
