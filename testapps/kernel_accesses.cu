// Verdicts that depend on what a kernel's code does with its arguments.
//
// tags gpu-only
// variant flag_between_kernels correct
// variant flag_polled_by_host correct
// variant adjacent_chunks correct
// variant overlapping_chunks
//   expect error unsynchronized-kernel/stream-race @first_chunk @second_chunk
// variant freed_pointer_unused correct
//   forbid lifetime
// variant freed_pointer_used
//   expect error lifetime/use-after-free @run_job
#include "testapps/two_streams.cuh"

#include <thread>

__global__ void fill_and_publish(int *output, int value, volatile int *ready)
{
    output[threadIdx.x] = value;
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0)
        *ready = 1;
}

__global__ void await_and_increment(int *output, const int *input, const volatile int *ready)
{
    const long long most_cycles = 10000000000;
    const long long start = clock64();
    while (!*ready && clock64() - start < most_cycles) {
    }
    __threadfence();
    output[threadIdx.x] = input[threadIdx.x] + 1;
}

static void publish(const TwoStreams &scene, int *ready)
{
    spin<<<1, 1, 0, scene.producing>>>();
    fill_and_publish<<<1, COUNT, 0, scene.producing>>>(scene.input, VALUE, ready);
}

// The producer is queued first, so this also ends where the two kernels cannot overlap.
static bool flag_between_kernels()
{
    const TwoStreams scene;
    int *ready = zeroed_buffer();
    publish(scene, ready);
    await_and_increment<<<1, COUNT, 0, scene.consuming>>>(scene.output, scene.input, ready);
    return scene.consumed();
}

static bool flag_polled_by_host()
{
    const TwoStreams scene;
    int *ready = pinned_buffer(0);
    publish(scene, ready);
    std::thread([&] {
        CHECK(cudaSetDevice(0));
        while (!__atomic_load_n(ready, __ATOMIC_ACQUIRE))
            usleep(100);
        scene.consume();
    }).join();
    return scene.consumed();
}

__global__ void fill_chunk(int *output, int offset, int count, int value)
{
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        output[offset + index] = value;
}

// Each grid is larger than its chunk, so only the bounds check keeps the chunks apart.
static bool fill_in_chunks(int overlap)
{
    const TwoStreams scene;
    const int half = COUNT / 2, blocks = 3, threads = 64;
    spin<<<1, 1, 0, scene.producing>>>();
    fill_chunk<<<blocks, threads, 0, scene.producing>>>(scene.output, 0, half + overlap, 1); // @first_chunk
    fill_chunk<<<blocks, threads, 0, scene.consuming>>>(scene.output, half, half, 1);        // @second_chunk
    return device_holds(scene.output, 1);
}

struct Job {
    int *output;
    int *previous_output;
    int value;
};

__global__ void fill_job(Job job)
{
    job.output[threadIdx.x] = job.value;
}

// The scene's buffers share a block with the freed one and keep it mapped, so using it does not fault.
static bool run_job_with_freed_pointer(bool used)
{
    const TwoStreams scene;
    int *freed = device_buffer();
    CHECK(cudaFree(freed));
    const Job job = used ? Job{freed, scene.output, VALUE} : Job{scene.output, freed, VALUE};
    fill_job<<<1, COUNT, 0, scene.producing>>>(job); // @run_job
    return device_holds(scene.output, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"flag_between_kernels", flag_between_kernels},
        {"flag_polled_by_host", flag_polled_by_host},
        {"adjacent_chunks", [] { return fill_in_chunks(0); }},
        {"overlapping_chunks", [] { return fill_in_chunks(1); }},
        {"freed_pointer_unused", [] { return run_job_with_freed_pointer(false); }},
        {"freed_pointer_used", [] { return run_job_with_freed_pointer(true); }},
    };
    die_if_stuck();
    return run_variant(argc, argv, variants);
}
