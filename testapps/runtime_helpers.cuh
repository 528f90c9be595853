// Set-up for programs that use the runtime API. What is not under test is left for exit to release.
#ifndef TESTAPPS_RUNTIME_HELPERS_CUH
#define TESTAPPS_RUNTIME_HELPERS_CUH

#include "kernels/test_kernels.cuh"
#include "testapps/harness.h"

#include <cuda_runtime.h>

// A lazy load at the first launch can synchronize the device, and so hide the bug under test.
inline void load_kernels()
{
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, spin));
    CHECK(cudaFuncGetAttributes(&attributes, fill));
    CHECK(cudaFuncGetAttributes(&attributes, increment));
}

inline void use_device(int device)
{
    CHECK(cudaSetDevice(device));
    load_kernels();
}

inline int last_device()
{
    int count = 0;
    CHECK(cudaGetDeviceCount(&count));
    return count - 1;
}

inline int *device_buffer(size_t bytes = BYTES)
{
    int *buffer = nullptr;
    CHECK(cudaMalloc(&buffer, bytes));
    return buffer;
}

inline int *pinned_buffer(int value = 0, size_t bytes = BYTES)
{
    int *buffer = nullptr;
    if (!CHECK(cudaMallocHost(&buffer, bytes)))
        std::exit(1);
    std::fill_n(buffer, bytes / sizeof(int), value);
    return buffer;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking)
{
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline cudaEvent_t new_event()
{
    cudaEvent_t event = nullptr;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

inline void order_streams(cudaStream_t earlier, cudaStream_t later)
{
    cudaEvent_t done = new_event();
    CHECK(cudaEventRecord(done, earlier));
    CHECK(cudaStreamWaitEvent(later, done));
    CHECK(cudaEventDestroy(done));
}

// Waits for the device first, so that checking a result is never itself a race.
inline bool device_holds(const int *buffer, int value)
{
    int host[COUNT] = {};
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(host, buffer, BYTES, cudaMemcpyDeviceToHost));
    return all_equal(host, value);
}

#endif
