// A launch on stream 0 and a download on another stream, under each way of building against the runtime.
// The stated direction of a copy never reaches the driver, so it shows that runtime calls are seen too.
// Static is nvcc's default; it is spelled out because stand-in builds are otherwise shared.
//
// variant static_race
//   flags -cudart static
//   expect error unsynchronized-kernel/stream-race @launch @download "fill"
// variant static_ordered correct
//   flags -cudart static
// variant static_direction
//   flags -cudart static
//   expect warning api-misuse/copy-direction @direction
// variant shared_race
//   flags -cudart shared
//   expect error unsynchronized-kernel/stream-race @launch @download "fill"
// variant shared_ordered correct
//   flags -cudart shared
// variant shared_direction
//   flags -cudart shared
//   expect warning api-misuse/copy-direction @direction
// variant per_thread_race
//   flags --default-stream per-thread
//   expect error unsynchronized-kernel/stream-race @launch @download "fill"
// variant per_thread_ordered correct
//   flags --default-stream per-thread
#include "testapps/runtime_helpers.cuh"

static bool launch_and_download(cudaStream_t stream)
{
    use_device(0);
    int *buffer = device_buffer();
    int *host = pinned_buffer();
    spin<<<1, 1>>>();
    fill<<<1, COUNT>>>(buffer, VALUE); // @launch

    CHECK(cudaMemcpyAsync(host, buffer, BYTES, cudaMemcpyDeviceToHost, stream)); // @download
    CHECK(cudaDeviceSynchronize());
    return all_equal(host, VALUE);
}

// Ordered after stream 0 where that means the legacy stream, and not where it means the thread's own.
static bool download_on_blocking_stream()
{
    return launch_and_download(new_stream(cudaStreamDefault));
}

static bool download_on_non_blocking_stream()
{
    return launch_and_download(new_stream());
}

static bool misstate_direction()
{
    int *source = device_buffer(), *target = device_buffer();
    CHECK(cudaMemset(source, 0, BYTES));
    CHECK(cudaMemcpy(target, source, BYTES, cudaMemcpyDeviceToHost)); // @direction
    return device_holds(target, 0);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"static_race", download_on_non_blocking_stream},
        {"static_ordered", download_on_blocking_stream},
        {"static_direction", misstate_direction},
        {"shared_race", download_on_non_blocking_stream},
        {"shared_ordered", download_on_blocking_stream},
        {"shared_direction", misstate_direction},
        {"per_thread_race", download_on_blocking_stream},
        {"per_thread_ordered", [] { return launch_and_download(cudaStreamPerThread); }},
    };
    return run_variant(argc, argv, variants);
}
