/* The few driver queries that the recorder makes itself. None waits or changes CUDA's state. */
#ifndef PRELOAD_DRIVER_H
#define PRELOAD_DRIVER_H

#include "trace/calls.h"

#include <cuda.h>
#include <stdbool.h>

/* Each is NULL if the driver is not loaded or too old. */
struct driver {
    CUresult (*cuDriverGetVersion)(int *);
    CUresult (*cuDeviceGetCount)(int *);
    CUresult (*cuCtxGetCurrent)(CUcontext *);
    CUresult (*cuCtxGetDevice)(CUdevice *);
    CUresult (*cuDevicePrimaryCtxGetState)(CUdevice, unsigned *, int *);
    CUresult (*cuPointerGetAttributes)(unsigned, CUpointer_attribute *, void **, CUdeviceptr);
    CUresult (*cuKernelGetFunction)(CUfunction *, void *);
    CUresult (*cuFuncGetModule)(CUmodule *, void *);
    CUresult (*cuFuncGetName)(const char **, void *);
    CUresult (*cuKernelGetName)(const char **, void *);
    CUresult (*cuFuncGetParamInfo)(void *, size_t, size_t *, size_t *);
    CUresult (*cuKernelGetParamInfo)(void *, size_t, size_t *, size_t *);
};

const struct driver *driver(void);

/* True if the query exists and succeeds. */
#define driver_answers(query, ...) (driver()->query && driver()->query(__VA_ARGS__) == CUDA_SUCCESS)

enum trace_memory_kind driver_memory_kind(uint64_t address);

#endif
