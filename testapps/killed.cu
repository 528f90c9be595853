// The process ends without its exit handlers, while a worker waits for queued kernels.
//
// environment STANDIN_WAITING_KERNEL=wait_for_flag
// open @synchronize "cudaStreamSynchronize"
// awaits @stuck @behind
// variant sigkill
//   dies SIGKILL
// variant abort
//   dies SIGABRT
// variant segfault
//   dies SIGSEGV
// variant quick_exit
//   dies 3
#include "testapps/flag_wait.cuh"

#include <chrono>
#include <csignal>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <thread>

constexpr int MOST_SECONDS = 4;

static std::atomic<bool> has_launched{false};

static void work()
{
    use_device(0);
    int *flag = new_flag(), *buffer = device_buffer();
    cudaStream_t stream = new_stream();
    fill<<<1, COUNT, 0, stream>>>(buffer, 0);
    CHECK(cudaStreamSynchronize(stream));
    wait_for_flag<<<1, 1, 0, stream>>>(flag, MOST_SECONDS); // @stuck
    fill<<<1, COUNT, 0, stream>>>(buffer, VALUE);           // @behind
    has_launched = true;
    CHECK(cudaStreamSynchronize(stream)); // @synchronize
}

static void write_to_closed_page()
{
    *static_cast<volatile int *>(mmap(nullptr, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = VALUE;
}

static bool end_in_mid_work(void (*end)())
{
    die_if_stuck();
    std::thread(work).detach();
    while (!has_launched)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    // Nothing tells when the worker is inside its call.
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    prctl(PR_SET_DUMPABLE, 0);
    end();
    return false;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"sigkill", [] { return end_in_mid_work([] { std::raise(SIGKILL); }); }},
        {"abort", [] { return end_in_mid_work(std::abort); }},
        {"segfault", [] { return end_in_mid_work(write_to_closed_page); }},
        {"quick_exit", [] { return end_in_mid_work([] { _exit(3); }); }},
    };
    return run_variant(argc, argv, variants);
}
