// One thread launches a kernel under a mutex; another then takes the mutex and downloads the result.
// The mutex orders the calls, not the work.
//
// variant non_blocking
//   expect error cross-thread/stream-race @produce @download threads=2 "fill"
// variant per_thread
//   expect error cross-thread/stream-race @produce @download threads=2 "fill"
// variant non_blocking_then_plain_copy
//   expect error cross-thread/stream-race @produce @plain_download threads=2 "fill"
// variant legacy correct
// variant per_thread_then_plain_copy correct
// variant synchronized correct
// variant event correct
#include "testapps/runtime_helpers.cuh"

#include <future>
#include <mutex>
#include <thread>

enum Handover {
    MUTEX_ONLY,
    SYNCHRONIZE,
    EVENT
};

struct Shared {
    std::mutex lock;
    int *buffer = device_buffer();
    cudaEvent_t produced = new_event();
    Handover handover = MUTEX_ONLY;
};

static void produce(Shared &shared, cudaStream_t stream)
{
    std::lock_guard<std::mutex> held(shared.lock);
    spin<<<1, 1, 0, stream>>>();
    fill<<<1, COUNT, 0, stream>>>(shared.buffer, VALUE); // @produce
    if (shared.handover == SYNCHRONIZE)
        CHECK(cudaStreamSynchronize(stream));
    if (shared.handover == EVENT)
        CHECK(cudaEventRecord(shared.produced, stream));
}

static void consume(Shared &shared, cudaStream_t stream, int *host)
{
    std::lock_guard<std::mutex> held(shared.lock);
    if (shared.handover == EVENT)
        CHECK(cudaStreamWaitEvent(stream, shared.produced));
    if (stream == cudaStreamLegacy) {
        CHECK(cudaMemcpy(host, shared.buffer, BYTES, cudaMemcpyDeviceToHost)); // @plain_download
        return;
    }
    CHECK(cudaMemcpyAsync(host, shared.buffer, BYTES, cudaMemcpyDeviceToHost, stream)); // @download
    CHECK(cudaStreamSynchronize(stream));
}

static bool hand_over(cudaStream_t producing, cudaStream_t consuming, Handover handover = MUTEX_ONLY)
{
    use_device(0);
    Shared shared;
    shared.handover = handover;
    int *host = pinned_buffer();
    std::promise<void> launched;
    std::thread consumer([&, turn = launched.get_future()] {
        CHECK(cudaSetDevice(0));
        turn.wait();
        consume(shared, consuming, host);
    });
    produce(shared, producing);
    launched.set_value();
    consumer.join();
    CHECK(cudaDeviceSynchronize());
    return all_equal(host, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"non_blocking", [] { return hand_over(new_stream(), new_stream()); }},
        {"per_thread", [] { return hand_over(cudaStreamPerThread, cudaStreamPerThread); }},
        {"non_blocking_then_plain_copy", [] { return hand_over(new_stream(), cudaStreamLegacy); }},
        {"legacy", [] { return hand_over(nullptr, cudaStreamLegacy); }},
        {"per_thread_then_plain_copy", [] { return hand_over(cudaStreamPerThread, cudaStreamLegacy); }},
        {"synchronized", [] { return hand_over(new_stream(), new_stream(), SYNCHRONIZE); }},
        {"event", [] { return hand_over(new_stream(), new_stream(), EVENT); }},
    };
    return run_variant(argc, argv, variants);
}
