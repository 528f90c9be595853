// The runtime does not link the driver: it asks cuGetProcAddress for these, by base name and version.
#ifndef STANDIN_RUNTIME_DRIVER_TABLE_H
#define STANDIN_RUNTIME_DRIVER_TABLE_H

#include <cuda.h>
#include <cudaTypedefs.h>

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit, 2000) X(cuDriverGetVersion, 2020) X(cuGetExportTable, 3000) X(cuGetProcAddress, 12000) \
    X(cuDeviceGetCount, 2000) X(cuDeviceGetName, 2000) X(cuDeviceGetAttribute, 2000) \
    X(cuDeviceTotalMem, 3020) X(cuDeviceCanAccessPeer, 4000) X(cuDevicePrimaryCtxRetain, 7000) \
    X(cuDevicePrimaryCtxReset, 11000) X(cuCtxGetCurrent, 4000) X(cuCtxSetCurrent, 4000) \
    X(cuCtxGetDevice, 2000) X(cuCtxSynchronize, 13000) X(cuCtxEnablePeerAccess, 4000) \
    X(cuCtxDisablePeerAccess, 4000) X(cuMemAlloc, 3020) X(cuMemAllocPitch, 3020) \
    X(cuMemAllocManaged, 6000) X(cuMemHostAlloc, 2020) X(cuMemHostRegister, 6050) X(cuMemFree, 3020) \
    X(cuMemFreeHost, 2000) X(cuMemHostUnregister, 4000) X(cuMemHostGetDevicePointer, 3020) \
    X(cuMemGetInfo, 3020) X(cuMemPrefetchAsync, 12020) X(cuPointerGetAttributes, 7000) X(cuMemcpy, 4000) \
    X(cuMemcpyAsync, 4000) X(cuMemcpyHtoD, 3020) X(cuMemcpyHtoDAsync, 3020) X(cuMemcpyDtoH, 3020) \
    X(cuMemcpyDtoHAsync, 3020) X(cuMemcpyDtoD, 3020) X(cuMemcpyDtoDAsync, 3020) X(cuMemcpyPeer, 4000) \
    X(cuMemcpyPeerAsync, 4000) X(cuMemcpy2DUnaligned, 3020) X(cuMemcpy2DAsync, 3020) X(cuMemcpy3D, 3020) \
    X(cuMemcpy3DAsync, 3020) X(cuMemcpy3DPeer, 4000) X(cuMemcpy3DPeerAsync, 4000) X(cuMemsetD8, 3020) \
    X(cuMemsetD8Async, 3020) X(cuMemsetD2D8, 3020) X(cuMemsetD2D8Async, 3020) X(cuStreamCreate, 2000) \
    X(cuStreamCreateWithPriority, 5050) X(cuStreamDestroy, 4000) X(cuStreamQuery, 2000) \
    X(cuStreamSynchronize, 2000) X(cuStreamWaitEvent, 3020) X(cuStreamGetFlags, 5050) \
    X(cuStreamGetPriority, 5050) X(cuStreamAddCallback, 5000) X(cuEventCreate, 2000) \
    X(cuEventDestroy, 4000) X(cuEventRecord, 2000) X(cuEventRecordWithFlags, 11010) X(cuEventQuery, 2000) \
    X(cuEventSynchronize, 2000) X(cuEventElapsedTime, 12080) X(cuLibraryLoadData, 12000) \
    X(cuLibraryUnload, 12000) X(cuLibraryGetKernel, 12000) X(cuLibraryGetGlobal, 12000) \
    X(cuLibraryGetManaged, 12000) X(cuKernelGetFunction, 12000) X(cuFuncGetAttribute, 2020) \
    X(cuLaunchKernel, 4000) X(cuLaunchKernelEx, 11060) X(cuLaunchCooperativeKernel, 9000) \
    X(cuLaunchHostFunc, 10000)
// clang-format on

struct driver_table {
#define DECLARE(name, version) PFN_##name##_v##version name;
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
};

#endif
