// Entry points of a driver newer than any header. cuGetProcAddress offers them from FUTURE_VERSION on.
#ifndef STANDIN_FUTURE_H
#define STANDIN_FUTURE_H

#include <cuda.h>

enum {
    FUTURE_VERSION = 14000
};

// These came with CUDA 13.2, and so may be missing from the toolkit.
#if CUDA_VERSION < 13020
CUresult cuLaunchHostFunc_v2(CUstream stream, CUhostFn function, void *data, unsigned mode);
CUresult cuMemcpyWithAttributesAsync(CUdeviceptr target, CUdeviceptr source, size_t size,
                                     CUmemcpyAttributes *attributes, CUstream stream);
#endif

// Succeeds only for the values 1 to 7, the last two of which travel on the stack.
CUresult cuStreamFutureWait(CUstream stream, int one, int two, int three, int four, int five, int six,
                            int seven);

// Crashes a wrapper that takes it for cuMemAlloc_v2. The flags must be 0.
CUresult cuMemAlloc_v3(size_t size, unsigned long long flags, CUdeviceptr *address);

#endif
