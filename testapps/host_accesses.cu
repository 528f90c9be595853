// The CPU uses pinned or managed memory while queued work does, and programs that guards must not disturb.
//
// environment CUDATRACE_EXACT=1
// variant managed_read_early
//   expect error host-access/host-read @read_result @compute
// variant managed_read_after_wait correct
//   forbid host-access
// variant download_read_early
//   expect error host-access/host-read @read_download @download
// variant download_read_after_wait correct
//   forbid host-access
// variant staging_refilled_early
//   expect error host-access/host-write @refill @upload
// variant staging_refilled_after_wait correct
//   forbid host-access
// variant upload_source_read correct
//   forbid host-access
// variant neighbours_then_guilty
//   expect error host-access/host-write @guilty @upload
// variant neighbours_only correct
//   forbid host-access
// variant large_neighbour correct
//   forbid host-access
// variant graph_read_early gpu-only
//   expect error host-access/host-read @read_replayed
// variant polled_flag correct
//   forbid host-access/host-read
// variant filled_by_host_function correct
//   forbid host-access
// variant system_call_early
//   expect error host-access/host-write @receive @upload
// variant system_call_on_neighbour correct
//   forbid host-access
// variant own_handler_early
//   expect error host-access/host-read @read_download @download
// variant own_handler correct
//   forbid host-access
// variant blocked_signals_early
//   expect error host-access/host-read @read_download @download
// variant blocked_signals correct
//   forbid host-access
// variant forked_child correct
//   forbid host-access
#include "testapps/runtime_helpers.cuh"

#include <chrono>
#include <csetjmp>
#include <csignal>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>

enum Timing {
    EARLY,
    AFTER_WAIT
};

__global__ void fill_and_raise(int *output, volatile int *flag)
{
    output[threadIdx.x] = VALUE;
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0)
        *flag = 1;
}

static cudaStream_t idle_stream()
{
    use_device(0);
    return new_stream();
}

static void wait_if(Timing timing, cudaStream_t stream)
{
    if (timing == AFTER_WAIT)
        CHECK(cudaStreamSynchronize(stream));
}

static void slow_upload(int *device, const int *host, cudaStream_t stream)
{
    spin<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, stream)); // @upload
}

static void slow_download(int *host, int *device, cudaStream_t stream)
{
    fill<<<1, COUNT, 0, stream>>>(device, VALUE);
    spin<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, stream)); // @download
}

template <Timing timing> static bool managed_read()
{
    cudaStream_t stream = idle_stream();
    int *result = nullptr;
    CHECK(cudaMallocManaged(&result, BYTES));
    spin<<<1, 1, 0, stream>>>();
    fill<<<1, COUNT, 0, stream>>>(result, VALUE); // @compute
    wait_if(timing, stream);
    const int first = *static_cast<volatile int *>(result); // @read_result
    CHECK(cudaDeviceSynchronize());
    return first == VALUE;
}

template <Timing timing> static bool download_read()
{
    cudaStream_t stream = idle_stream();
    int *host = pinned_buffer(0, 2 * BYTES);
    volatile int *seen = host;
    slow_download(host, device_buffer(), stream);
    seen[COUNT] = 1;
    wait_if(timing, stream);
    const int last = seen[COUNT - 1]; // @read_download
    CHECK(cudaDeviceSynchronize());
    return last == VALUE;
}

template <Timing timing> static bool staging_refilled()
{
    cudaStream_t stream = idle_stream();
    cudaEvent_t sent = new_event();
    int *staging = pinned_buffer(VALUE), *device = device_buffer();
    slow_upload(device, staging, stream);
    CHECK(cudaEventRecord(sent, stream));
    if (timing == AFTER_WAIT)
        CHECK(cudaEventSynchronize(sent));
    std::memset(staging, 0, BYTES); // @refill
    return device_holds(device, VALUE);
}

static bool upload_source_read()
{
    cudaStream_t stream = idle_stream();
    int *staging = pinned_buffer(VALUE), *device = device_buffer();
    slow_upload(device, staging, stream);
    return all_equal(staging, VALUE) && device_holds(device, VALUE);
}

template <bool then_guilty> static bool neighbours()
{
    cudaStream_t stream = idle_stream();
    int *staging = pinned_buffer(VALUE, 2 * BYTES), *device = device_buffer();
    volatile int *elements = staging;
    slow_upload(device, staging, stream);
    for (int i = COUNT; i < 2 * COUNT; i++)
        elements[i] = i;
    if (then_guilty)
        elements[COUNT - 1] = 0; // @guilty
    return device_holds(device, VALUE);
}

static bool large_neighbour()
{
    const size_t large_bytes = 8 << 20;
    cudaStream_t stream = idle_stream();
    int *staging = pinned_buffer(VALUE, BYTES + large_bytes), *device = device_buffer();
    slow_upload(device, staging, stream);
    std::memset(staging + COUNT, 0, large_bytes);
    return device_holds(device, VALUE) && all_equal(staging + COUNT, 0);
}

static bool graph_read_early()
{
    cudaStream_t stream = idle_stream();
    int *host = pinned_buffer(), *device = device_buffer();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    slow_download(host, device, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
    const int first = *static_cast<volatile int *>(host); // @read_replayed
    CHECK(cudaDeviceSynchronize());
    return first == VALUE;
}

// The wait is bounded, since kernels do not run on the stand-in driver.
static bool polled_flag()
{
    cudaStream_t stream = idle_stream();
    int *output = pinned_buffer();
    volatile int *flag = pinned_buffer();
    fill_and_raise<<<1, COUNT, 0, stream>>>(output, flag);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (!*flag && std::chrono::steady_clock::now() < deadline) {
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    const bool arrived = all_equal(output, VALUE);
    CHECK(cudaDeviceSynchronize());
    return arrived;
}

static void fill_staging(void *staging)
{
    std::fill_n(static_cast<int *>(staging), COUNT, VALUE);
}

static bool filled_by_host_function()
{
    cudaStream_t stream = idle_stream();
    int *staging = pinned_buffer(), *device = device_buffer();
    spin<<<1, 1, 0, stream>>>();
    CHECK(cudaLaunchHostFunc(stream, fill_staging, staging));
    slow_upload(device, staging, stream);
    return device_holds(device, VALUE);
}

template <int offset> static bool system_call()
{
    cudaStream_t stream = idle_stream();
    int *staging = pinned_buffer(VALUE, 2 * BYTES), *device = device_buffer();
    const int zeros[COUNT] = {};
    int ends[2];
    CHECK(pipe(ends));
    CHECK(write(ends[1], zeros, BYTES) != BYTES);
    slow_upload(device, staging, stream);
    CHECK(read(ends[0], staging + offset, BYTES) != BYTES); // @receive
    return device_holds(device, VALUE) && all_equal(staging + offset, 0);
}

static sigjmp_buf recovery;
static volatile sig_atomic_t fault_count;

static void recover(int)
{
    fault_count = fault_count + 1;
    siglongjmp(recovery, 1);
}

static void fault_and_recover()
{
    void *closed = mmap(nullptr, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sigsetjmp(recovery, 1) == 0)
        *static_cast<volatile int *>(closed) = 1;
}

// The handler is set both before and after guards take the signal.
template <Timing timing> static bool own_handler()
{
    std::signal(SIGSEGV, recover);
    const bool first_is_right = download_read<AFTER_WAIT>();
    fault_and_recover();
    const bool reads_back = std::signal(SIGSEGV, recover) == recover;
    const bool second_is_right = download_read<timing>();
    fault_and_recover();
    return first_is_right && second_is_right && reads_back && fault_count == 2;
}

template <Timing timing> static bool blocked_signals()
{
    sigset_t all;
    bool is_right = false;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, nullptr));
    std::thread([&] { is_right = download_read<timing>(); }).join();
    return is_right;
}

// Registered memory is the only kind that a child can count on having.
static bool forked_child()
{
    cudaStream_t stream = idle_stream();
    const size_t page_bytes = sysconf(_SC_PAGESIZE);
    int *staging = static_cast<int *>(std::aligned_alloc(page_bytes, page_bytes)), *device = device_buffer();
    int status = -1;
    std::fill_n(staging, COUNT, VALUE);
    CHECK(cudaHostRegister(staging, page_bytes, cudaHostRegisterDefault));
    slow_upload(device, staging, stream);
    if (fork() == 0) {
        *static_cast<volatile int *>(staging) = 0;
        _exit(0);
    }
    wait(&status);
    return status == 0 && device_holds(device, VALUE);
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"managed_read_early", managed_read<EARLY>},
                        {"managed_read_after_wait", managed_read<AFTER_WAIT>},
                        {"download_read_early", download_read<EARLY>},
                        {"download_read_after_wait", download_read<AFTER_WAIT>},
                        {"staging_refilled_early", staging_refilled<EARLY>},
                        {"staging_refilled_after_wait", staging_refilled<AFTER_WAIT>},
                        {"upload_source_read", upload_source_read},
                        {"neighbours_then_guilty", neighbours<true>},
                        {"neighbours_only", neighbours<false>},
                        {"large_neighbour", large_neighbour},
                        {"graph_read_early", graph_read_early},
                        {"polled_flag", polled_flag},
                        {"filled_by_host_function", filled_by_host_function},
                        {"system_call_early", system_call<0>},
                        {"system_call_on_neighbour", system_call<COUNT>},
                        {"own_handler_early", own_handler<EARLY>},
                        {"own_handler", own_handler<AFTER_WAIT>},
                        {"blocked_signals_early", blocked_signals<EARLY>},
                        {"blocked_signals", blocked_signals<AFTER_WAIT>},
                        {"forked_child", forked_child}});
}
