// Guards on copies alone. They find the two commonest mistakes, and correct programs never meet one: those
// here use their buffers in raw system calls, which fail on a guarded page.
//
// environment CUDATRACE_GUARDS=copies
// variant download_read_early
//   expect error host-access/host-read @read_download @download
// variant staging_refilled_after_wrong_wait
//   expect error host-access/host-write @refill @upload
// variant wait_through_two_streams correct
// variant wait_through_legacy_stream correct
// variant wait_for_host_function correct
// variant wait_for_flag correct
// variant neighbour_in_allocation correct
// variant neighbour_allocated_later correct
// variant gap_between_rows correct
#include "testapps/runtime_helpers.cuh"

#include <chrono>
#include <sys/syscall.h>

static int *start_download(cudaStream_t stream, size_t buffer_bytes = BYTES)
{
    int *host = pinned_buffer(0, buffer_bytes), *device = device_buffer();
    load_kernels();
    spin<<<1, 1, 0, stream>>>();
    fill<<<1, COUNT, 0, stream>>>(device, VALUE);
    CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, stream)); // @download
    return host;
}

// Dies if it cannot, since on the stand-in driver no result is checked.
static bool system_can_write(int *host)
{
    if (syscall(SYS_getrandom, host, sizeof *host, 0) != sizeof *host)
        std::abort();
    return CHECK(cudaDeviceSynchronize());
}

static bool download_read_early()
{
    volatile int *host = start_download(new_stream());
    const int first = host[0]; // @read_download
    return CHECK(cudaDeviceSynchronize()) && first == VALUE;
}

static bool staging_refilled_after_wrong_wait()
{
    cudaStream_t stream = new_stream(), other = new_stream();
    int *staging = pinned_buffer(VALUE), *device = device_buffer();
    spin<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(device, staging, BYTES, cudaMemcpyHostToDevice, stream)); // @upload
    CHECK(cudaStreamSynchronize(other));
    *static_cast<volatile int *>(staging) = 0; // @refill
    return device_holds(device, VALUE);
}

static bool wait_through_two_streams()
{
    cudaStream_t stream = new_stream(), first = new_stream(), second = new_stream();
    int *host = start_download(stream);
    order_streams(stream, first);
    order_streams(stream, second);
    CHECK(cudaStreamSynchronize(first));
    return all_equal(host, VALUE) & system_can_write(host);
}

static bool wait_through_legacy_stream()
{
    int *host = start_download(new_stream(cudaStreamDefault));
    CHECK(cudaStreamSynchronize(cudaStreamLegacy));
    return all_equal(host, VALUE) & system_can_write(host);
}

static bool wait_for_host_function()
{
    static std::atomic<bool> has_run;
    cudaStream_t stream = new_stream();
    int *host = start_download(stream);
    CHECK(cudaLaunchHostFunc(
        stream, [](void *) { has_run = true; }, nullptr));
    while (!has_run) {
    }
    return all_equal(host, VALUE) & system_can_write(host);
}

__global__ void raise_flag(volatile int *flag)
{
    *flag = 1;
}

// The wait is bounded, since kernels do not run on the stand-in driver.
static bool wait_for_flag()
{
    cudaStream_t stream = new_stream();
    volatile int *flag = pinned_buffer(0, 1 << 16);
    int *host = start_download(stream);
    raise_flag<<<1, 1, 0, stream>>>(flag);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (!*flag && std::chrono::steady_clock::now() < deadline) {
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    return all_equal(host, VALUE) & system_can_write(host);
}

static bool neighbour_in_allocation()
{
    return system_can_write(start_download(new_stream(), 2 * BYTES) + COUNT);
}

static bool neighbour_allocated_later()
{
    start_download(new_stream());
    return system_can_write(pinned_buffer());
}

static bool gap_between_rows()
{
    const size_t pitch = 1 << 14;
    int *host = pinned_buffer(0, 2 * pitch);
    CHECK(cudaMemcpy2DAsync(host, pitch, device_buffer(), BYTES / 2, BYTES / 2, 2, cudaMemcpyDeviceToHost,
                            new_stream()));
    return system_can_write(host + pitch / 2 / sizeof *host);
}

int main(int argc, char **argv)
{
    die_if_stuck();
    return run_variant(argc, argv,
                       {{"download_read_early", download_read_early},
                        {"staging_refilled_after_wrong_wait", staging_refilled_after_wrong_wait},
                        {"wait_through_two_streams", wait_through_two_streams},
                        {"wait_through_legacy_stream", wait_through_legacy_stream},
                        {"wait_for_host_function", wait_for_host_function},
                        {"wait_for_flag", wait_for_flag},
                        {"neighbour_in_allocation", neighbour_in_allocation},
                        {"neighbour_allocated_later", neighbour_allocated_later},
                        {"gap_between_rows", gap_between_rows}});
}
