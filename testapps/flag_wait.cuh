// A kernel that hangs until the host lets it go. It gives up by itself, so that it never holds a GPU.
#ifndef TESTAPPS_FLAG_WAIT_CUH
#define TESTAPPS_FLAG_WAIT_CUH

#include "testapps/runtime_helpers.cuh"

__device__ inline unsigned long long nanoseconds()
{
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void wait_for_flag(const volatile int *flag, int most_seconds)
{
    const unsigned long long deadline = nanoseconds() + most_seconds * 1000000000ULL;
    while (!*flag && nanoseconds() < deadline) {
    }
}

// Loads the kernels too: a first launch may wait for those that run.
inline int *new_flag()
{
    cudaFuncAttributes attributes;
    load_kernels();
    CHECK(cudaFuncGetAttributes(&attributes, wait_for_flag));
    return pinned_buffer();
}

#endif
