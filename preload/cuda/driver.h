/* The few driver queries that the recorder makes itself. None waits or changes a result. */
#ifndef PRELOAD_CUDA_DRIVER_H
#define PRELOAD_CUDA_DRIVER_H

#include "preload/util/base.h"
#include "trace/calls.h"

#include <cuda.h>
#include <stdbool.h>

/* Each is NULL if the driver is not loaded or too old. */
struct driver {
    CUresult (*cuDriverGetVersion)(int *);
    CUresult (*cuDeviceGetCount)(int *);
    __typeof__(cuDeviceGetAttribute) *cuDeviceGetAttribute;
    CUresult (*cuCtxGetCurrent)(CUcontext *);
    CUresult (*cuCtxGetDevice)(CUdevice *);
    CUresult (*cuDevicePrimaryCtxGetState)(CUdevice, unsigned *, int *);
    CUresult (*cuPointerGetAttributes)(unsigned, CUpointer_attribute *, void **, CUdeviceptr);
    CUresult (*cuKernelGetFunction)(CUfunction *, void *);
    CUresult (*cuKernelGetLibrary)(CUlibrary *, void *);
    __typeof__(cuLibraryGetModule) *cuLibraryGetModule;
    CUresult (*cuFuncGetModule)(CUmodule *, void *);
    CUresult (*cuMemGetAddressRange_v2)(CUdeviceptr *, size_t *, CUdeviceptr);
    CUresult (*cuStreamGetCaptureInfo_v2)(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *,
                                          const CUgraphNode **, size_t *);
    CUresult (*cuStreamGetCaptureInfo_v3)(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *,
                                          const CUgraphNode **, const CUgraphEdgeData **, size_t *);
    CUresult (*cuGraphGetNodes)(CUgraph, CUgraphNode *, size_t *);
    CUresult (*cuGraphGetEdges_v2)(CUgraph, CUgraphNode *, CUgraphNode *, CUgraphEdgeData *, size_t *);
    CUresult (*cuGraphNodeGetType)(CUgraphNode, CUgraphNodeType *);
    CUresult (*cuGraphKernelNodeGetParams_v2)(CUgraphNode, void *);
    __typeof__(cuGraphKernelNodeGetAttribute) *cuGraphKernelNodeGetAttribute;
    CUresult (*cuGraphMemcpyNodeGetParams)(CUgraphNode, CUDA_MEMCPY3D *);
    CUresult (*cuGraphMemsetNodeGetParams)(CUgraphNode, void *);
    CUresult (*cuGraphChildGraphNodeGetGraph)(CUgraphNode, CUgraph *);
    CUresult (*cuGraphEventRecordNodeGetEvent)(CUgraphNode, CUevent *);
    CUresult (*cuGraphEventWaitNodeGetEvent)(CUgraphNode, CUevent *);
    CUresult (*cuGraphMemAllocNodeGetParams)(CUgraphNode, void *);
    CUresult (*cuGraphMemFreeNodeGetParams)(CUgraphNode, CUdeviceptr *);
    CUresult (*cuFuncGetName)(const char **, void *);
    CUresult (*cuKernelGetName)(const char **, void *);
    CUresult (*cuFuncGetParamInfo)(void *, size_t, size_t *, size_t *);
    CUresult (*cuKernelGetParamInfo)(void *, size_t, size_t *, size_t *);

    /* To set up and queue progress markers, and exact mode's own kernel. */
    __typeof__(cuCtxGetId) *cuCtxGetId;
    __typeof__(cuCtxPushCurrent_v2) *cuCtxPushCurrent_v2;
    __typeof__(cuCtxPopCurrent_v2) *cuCtxPopCurrent_v2;
    __typeof__(cuStreamIsCapturing) *cuStreamIsCapturing;
    __typeof__(cuStreamWriteValue64_v2) *cuStreamWriteValue64_v2;
    __typeof__(cuEventCreate) *cuEventCreate;
    __typeof__(cuEventRecord) *cuEventRecord;
    __typeof__(cuEventQuery) *cuEventQuery;
    __typeof__(cuStreamDestroy_v2) *cuStreamDestroy_v2;
    __typeof__(cuStreamQuery) *cuStreamQuery;
    __typeof__(cuFuncGetAttribute) *cuFuncGetAttribute;
    __typeof__(cuFuncSetAttribute) *cuFuncSetAttribute;
    __typeof__(cuModuleLoadData) *cuModuleLoadData;
    __typeof__(cuModuleUnload) *cuModuleUnload;
    __typeof__(cuLibraryUnload) *cuLibraryUnload;
    __typeof__(cuModuleGetFunction) *cuModuleGetFunction;
    __typeof__(cuThreadExchangeStreamCaptureMode) *cuThreadExchangeStreamCaptureMode;
    __typeof__(cuMemAlloc_v2) *cuMemAlloc_v2;
    __typeof__(cuMemHostRegister_v2) *cuMemHostRegister_v2;
    __typeof__(cuMemHostGetDevicePointer_v2) *cuMemHostGetDevicePointer_v2;
    __typeof__(cuMemsetD8Async) *cuMemsetD8Async;
    __typeof__(cuStreamGetCtx) *cuStreamGetCtx;
    __typeof__(cuStreamGetId) *cuStreamGetId;
    __typeof__(cuLaunchKernel) *cuLaunchKernel;
    __typeof__(cuGraphCreate) *cuGraphCreate;
    __typeof__(cuGraphDestroy) *cuGraphDestroy;
};

const struct driver *driver(void);

/* True if the query exists and succeeds. */
#define driver_answers(query, ...)                                                                           \
    ({                                                                                                       \
        const struct driver *driver_ = driver();                                                             \
        likely(driver_->query) && likely(driver_->query(__VA_ARGS__) == CUDA_SUCCESS);                       \
    })

/* Takes a CUfunction or a CUkernel, which this loads in the current context. False if the driver knows
 * neither. */
bool driver_resolve_function(void *handle, CUfunction *function, CUmodule *module);

/* 90 if every GPU is an sm_90; 0 if they differ. */
unsigned driver_common_architecture(void);

enum trace_memory_kind driver_memory_kind(uint64_t address);

#endif
