/* Lets one source be compiled for a GPU and, with its accesses reported, for the host. */
#ifndef TESTS_KERNELS_PORTABLE_CUH
#define TESTS_KERNELS_PORTABLE_CUH

#include "tests/kernels/kernels.h"

#define SAMPLE_PARAMETERS int *a, int *b, int n, int m, long long k, bundle s

#ifdef __CUDACC__

#include <cassert>
#include <cstdio>

#define SAMPLE(name, expected) extern "C" __global__ void name(SAMPLE_PARAMETERS)
#define ON_GPU(...)            __VA_ARGS__
#define NOT_INLINED            static __device__ __noinline__

template <class T> __device__ __forceinline__ T load(const T *address)
{
    return *address;
}

template <class T> __device__ __forceinline__ void store(T *address, T value)
{
    *address = value;
}

__device__ __forceinline__ int load_volatile(volatile int *address)
{
    return *address;
}

__device__ __forceinline__ void store_volatile(volatile int *address, int value)
{
    *address = value;
}

#else

#define SAMPLE(name, expected)                                                                               \
    static void name(SAMPLE_PARAMETERS);                                                                     \
    __attribute__((constructor)) static void register_##name()                                               \
    {                                                                                                        \
        sample_register({#name, expected, name});                                                            \
    }                                                                                                        \
    static void name(SAMPLE_PARAMETERS)
#define ON_GPU(...)
#define NOT_INLINED static
#define __device__
#define __shared__ static

#define threadIdx sample_thread.thread
#define blockIdx  sample_thread.block
#define blockDim  sample_thread.block_size
#define gridDim   sample_thread.grid_size

struct int4 {
    int x, y, z, w;
};

template <class T> static T load(const T *address)
{
    return T{static_cast<char>(sample_touch(address, sizeof(T), SAMPLE_READ))};
}

template <class T> static void store(T *address, T)
{
    sample_touch(address, sizeof(T), SAMPLE_WRITE);
}

static inline int load_volatile(int *address)
{
    return sample_touch(address, sizeof *address, SAMPLE_ATOMIC);
}

static inline void store_volatile(int *address, int)
{
    load_volatile(address);
}

static inline int atomicAdd(int *address, int)
{
    return load_volatile(address);
}

static inline int atomicCAS(int *address, int expected, int)
{
    load_volatile(address);
    return expected;
}

template <class T> static T min(T a, T b)
{
    return a < b ? a : b;
}

template <class T> static T max(T a, T b)
{
    return a < b ? b : a;
}

#endif

static __device__ inline int index_x()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ inline int index_y()
{
    return blockIdx.y * blockDim.y + threadIdx.y;
}

static __device__ inline int index_z()
{
    return blockIdx.z * blockDim.z + threadIdx.z;
}

#endif
