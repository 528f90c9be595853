// Correct programs whose order no CUDA call shows, and bugs that look much like them.
//
// tags gpu-only
// variant host_function_blocks correct
// variant callback_blocks correct
// variant host_function_returns_at_once
//   expect error unsynchronized-kernel/stream-race @produce_beside_function @consume_behind_function
// variant host_function_signals_and_lingers correct
// variant copied_flag_polled correct
//   allow warning unsynchronized-kernel/stream-race "may have polled"
// variant copied_flag_polled_under_guards correct
//   environment CUDATRACE_EXACT=1
// variant copied_flag_ignored
//   expect warning unsynchronized-kernel/stream-race @produce_before_flag @consume_after_flag "polled"
// variant copied_flag_ignored_under_guards
//   environment CUDATRACE_EXACT=1
//   expect error unsynchronized-kernel/stream-race @produce_before_flag @consume_after_flag
// variant download_not_awaited
//   expect error unsynchronized-kernel/stream-race @download @overwrite
// variant distant_kernel_signals correct
// variant distant_kernel_waits correct
// variant host_function_stuck hangs
//   open @await_function "cudaStreamSynchronize"
//   awaits @stuck_function @behind_function
#include "testapps/flag_wait.cuh"
#include "testapps/two_streams.cuh"

#include <chrono>
#include <csignal>

constexpr int MOST_SECONDS = 2;
constexpr int MOST_SECONDS_STUCK = 10;
constexpr int DISTANCE = 40;

static std::atomic<int> started, released;

template <class Flag> static bool await(const Flag &flag, int most_seconds = MOST_SECONDS)
{
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(most_seconds);
    while (!flag)
        if (std::chrono::steady_clock::now() > deadline)
            return false;
    return true;
}

static void block(void *)
{
    started = 1;
    await(released);
}

static void block_by_host_function(cudaStream_t stream)
{
    CHECK(cudaLaunchHostFunc(stream, block, nullptr));
}

static void block_by_callback(cudaStream_t stream)
{
    const cudaStreamCallback_t callback = [](cudaStream_t, cudaError_t, void *data) { block(data); };
    CHECK(cudaStreamAddCallback(stream, callback, nullptr, 0));
}

// A first launch may wait for the device, which it must not do behind a blocked stream.
static void warm_up(const TwoStreams &scene)
{
    scene.produce();
    scene.hand_over(ORDERED);
    scene.consume();
    CHECK(cudaMemsetAsync(scene.input, 0, BYTES, scene.consuming));
    CHECK(cudaDeviceSynchronize());
}

static bool consume_behind_function(void (*hold_back)(cudaStream_t), Ordering ordering)
{
    const TwoStreams scene;
    warm_up(scene);
    released = ordering == UNORDERED;
    scene.produce(); // @produce_beside_function
    hold_back(scene.consuming);
    scene.consume(); // @consume_behind_function
    if (ordering == ORDERED) {
        await(started);
        CHECK(cudaStreamSynchronize(scene.producing));
        released = 1;
    }
    return scene.consumed();
}

static bool signal_and_linger()
{
    const TwoStreams scene;
    warm_up(scene);
    scene.produce();
    block_by_host_function(scene.producing);
    await(started);
    scene.consume();
    CHECK(cudaStreamSynchronize(scene.consuming));
    released = 1;
    return scene.consumed();
}

static bool consume_after_copied_flag(Ordering ordering)
{
    const TwoStreams scene;
    volatile int *flag = pinned_buffer();
    scene.produce(); // @produce_before_flag
    CHECK(cudaMemcpyAsync(const_cast<int *>(flag), scene.input, sizeof *flag, cudaMemcpyDeviceToHost,
                          scene.producing));
    if (ordering == ORDERED)
        await(*flag);
    scene.consume(); // @consume_after_flag
    return scene.consumed();
}

static bool overwrite_after_download()
{
    const TwoStreams scene;
    int *host = pinned_buffer();
    scene.produce();
    CHECK(cudaMemcpyAsync(host, scene.input, BYTES, cudaMemcpyDeviceToHost, scene.producing)); // @download
    CHECK(cudaMemsetAsync(scene.input, 0, BYTES, scene.consuming));                            // @overwrite
    return device_holds(scene.input, 0) && all_equal(host, VALUE);
}

__global__ void raise_flag(volatile int *flag)
{
    __threadfence_system();
    *flag = 1;
}

static void queue_other_work(cudaStream_t stream, int *buffer)
{
    for (int i = 0; i < DISTANCE; i++)
        fill<<<1, COUNT, 0, stream>>>(buffer, i);
}

static bool distant_kernel_signals()
{
    const TwoStreams scene;
    volatile int *flag = pinned_buffer();
    int *other = device_buffer();
    scene.produce();
    queue_other_work(scene.producing, other);
    raise_flag<<<1, 1, 0, scene.producing>>>(flag);
    await(*flag);
    scene.consume();
    return scene.consumed();
}

static bool distant_kernel_waits()
{
    const TwoStreams scene;
    volatile int *flag = new_flag();
    int *other = device_buffer();
    warm_up(scene);
    scene.produce();
    wait_for_flag<<<1, 1, 0, scene.consuming>>>(flag, MOST_SECONDS);
    queue_other_work(scene.consuming, other);
    scene.consume();
    CHECK(cudaStreamSynchronize(scene.producing));
    *flag = 1;
    return scene.consumed();
}

static bool host_function_stuck()
{
    const TwoStreams scene;
    const cudaHostFn_t stall = [](void *) {
        started = 1;
        await(released, MOST_SECONDS_STUCK);
    };
    warm_up(scene);
    std::signal(SIGUSR1, [](int) { released = 1; });
    CHECK(cudaLaunchHostFunc(scene.producing, stall, nullptr)); // @stuck_function
    fill<<<1, COUNT, 0, scene.producing>>>(scene.input, VALUE); // @behind_function
    await(started);
    CHECK(cudaStreamSynchronize(scene.producing)); // @await_function
    return device_holds(scene.input, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"host_function_blocks", [] { return consume_behind_function(block_by_host_function, ORDERED); }},
        {"callback_blocks", [] { return consume_behind_function(block_by_callback, ORDERED); }},
        {"host_function_returns_at_once",
         [] { return consume_behind_function(block_by_host_function, UNORDERED); }},
        {"host_function_signals_and_lingers", signal_and_linger},
        {"copied_flag_polled", [] { return consume_after_copied_flag(ORDERED); }},
        {"copied_flag_polled_under_guards", [] { return consume_after_copied_flag(ORDERED); }},
        {"copied_flag_ignored", [] { return consume_after_copied_flag(UNORDERED); }},
        {"copied_flag_ignored_under_guards", [] { return consume_after_copied_flag(UNORDERED); }},
        {"download_not_awaited", overwrite_after_download},
        {"distant_kernel_signals", distant_kernel_signals},
        {"distant_kernel_waits", distant_kernel_waits},
        {"host_function_stuck", host_function_stuck},
    };
    die_if_stuck();
    return run_variant(argc, argv, variants);
}
