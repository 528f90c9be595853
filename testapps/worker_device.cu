// The main thread selects the last device and allocates; a worker uses that memory from device 0.
// With one GPU both are the same device, and it works by luck. CUDA does not say whether a memset
// of another device's memory fails.
//
// variant memset
//   expect[one-gpu] note wrong-device/default-device @memset threads=2
//   expect[two-gpus] error wrong-device/device-mismatch @memset threads=2 devices=2
//   or warning wrong-device/default-device @memset threads=2 devices=2
// variant launch
//   expect[one-gpu] note wrong-device/default-device @launch threads=2
//   expect[two-gpus] error wrong-device/device-mismatch @launch threads=2 devices=2
// variant launch_on_foreign_stream two-gpus
//   expect error wrong-device/device-mismatch @launch threads=2 devices=2
// variant device_selected correct
//   forbid wrong-device
// variant peer_access two-gpus correct
#include "testapps/runtime_helpers.cuh"

#include <thread>

static int *allocate_on_last_device()
{
    use_device(last_device());
    return device_buffer();
}

static void clear(int *buffer)
{
    CHECK(cudaMemset(buffer, 0, BYTES)); // @memset
    CHECK(cudaDeviceSynchronize());
}

static void compute(int *buffer, cudaStream_t stream)
{
    fill<<<1, COUNT, 0, stream>>>(buffer, VALUE); // @launch
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

static void require_two_gpus()
{
    if (last_device() < 1)
        skip("needs two GPUs");
}

static bool memset_from_worker()
{
    int *buffer = allocate_on_last_device();
    std::thread(clear, buffer).join();
    return device_holds(buffer, 0);
}

static bool launch_from_worker(bool on_foreign_stream)
{
    if (on_foreign_stream)
        require_two_gpus();
    int *buffer = allocate_on_last_device();
    std::thread(compute, buffer, on_foreign_stream ? new_stream() : nullptr).join();
    // A fault may have left no device usable.
    return !any_check_failed && device_holds(buffer, VALUE);
}

static bool device_selected()
{
    int *buffer = allocate_on_last_device();
    std::thread([=] {
        CHECK(cudaSetDevice(last_device()));
        clear(buffer);
        compute(buffer, nullptr);
    }).join();
    return device_holds(buffer, VALUE);
}

static bool peer_access()
{
    require_two_gpus();
    int reachable = 0;
    CHECK(cudaDeviceCanAccessPeer(&reachable, 0, last_device()));
    if (!reachable)
        skip("needs peer access");
    int *buffer = allocate_on_last_device();
    std::thread([=] {
        use_device(0);
        CHECK(cudaDeviceEnablePeerAccess(last_device(), 0));
        // Libraries enable it again, and expect "already enabled".
        cudaDeviceEnablePeerAccess(last_device(), 0);
        cudaGetLastError();
        compute(buffer, nullptr);
    }).join();
    return device_holds(buffer, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"memset", memset_from_worker},
        {"launch", [] { return launch_from_worker(false); }},
        {"launch_on_foreign_stream", [] { return launch_from_worker(true); }},
        {"device_selected", device_selected},
        {"peer_access", peer_access},
    };
    return run_variant(argc, argv, variants);
}
