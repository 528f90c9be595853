#include "preload/cuda/driver.h"

#include "preload/util/arena.h"
#include "preload/util/loader.h"

#include <dlfcn.h>

static const struct driver *loaded;

/* The handle is never closed, so the pointers stay valid even if the program closes its own. */
SELDOM static const struct driver *load(void)
{
    static const struct driver absent;
    struct module module;

    if (!module_named("libcuda.so", &module))
        return &absent;

    void *handle = dlopen(module.name, RTLD_LAZY | RTLD_NOLOAD);
    struct driver *found = handle ? arena_allocate(sizeof *found) : NULL;
    if (found) {
#define FIND(query) .query = real_dlsym()(handle, #query)
        *found = (struct driver){
            FIND(cuDriverGetVersion),
            FIND(cuDeviceGetCount),
            FIND(cuDeviceGetAttribute),
            FIND(cuCtxGetCurrent),
            FIND(cuCtxGetDevice),
            FIND(cuDevicePrimaryCtxGetState),
            FIND(cuPointerGetAttributes),
            FIND(cuKernelGetFunction),
            FIND(cuKernelGetLibrary),
            FIND(cuLibraryGetModule),
            FIND(cuFuncGetModule),
            FIND(cuMemGetAddressRange_v2),
            FIND(cuStreamGetCaptureInfo_v2),
            FIND(cuStreamGetCaptureInfo_v3),
            FIND(cuGraphGetNodes),
            FIND(cuGraphGetEdges_v2),
            FIND(cuGraphNodeGetType),
            FIND(cuGraphKernelNodeGetParams_v2),
            FIND(cuGraphKernelNodeGetAttribute),
            FIND(cuGraphMemcpyNodeGetParams),
            FIND(cuGraphMemsetNodeGetParams),
            FIND(cuGraphChildGraphNodeGetGraph),
            FIND(cuGraphEventRecordNodeGetEvent),
            FIND(cuGraphEventWaitNodeGetEvent),
            FIND(cuGraphMemAllocNodeGetParams),
            FIND(cuGraphMemFreeNodeGetParams),
            FIND(cuCtxGetId),
            FIND(cuCtxPushCurrent_v2),
            FIND(cuCtxPopCurrent_v2),
            FIND(cuStreamIsCapturing),
            FIND(cuEventCreate),
            FIND(cuEventRecord),
            FIND(cuEventQuery),
            FIND(cuStreamDestroy_v2),
            FIND(cuStreamWriteValue64_v2),
            FIND(cuStreamQuery),
            FIND(cuFuncGetAttribute),
            FIND(cuFuncSetAttribute),
            FIND(cuModuleLoadData),
            FIND(cuModuleUnload),
            FIND(cuLibraryUnload),
            FIND(cuModuleGetFunction),
            FIND(cuThreadExchangeStreamCaptureMode),
            FIND(cuMemAlloc_v2),
            FIND(cuMemHostRegister_v2),
            FIND(cuMemHostGetDevicePointer_v2),
            FIND(cuMemsetD8Async),
            FIND(cuStreamGetCtx),
            FIND(cuStreamGetId),
            FIND(cuLaunchKernel),
            FIND(cuGraphCreate),
            FIND(cuGraphDestroy),
            FIND(cuFuncGetName),
            FIND(cuKernelGetName),
            FIND(cuFuncGetParamInfo),
            FIND(cuKernelGetParamInfo),
        };
        store_release(&loaded, found);
    }
    dlerror();
    return found ? found : &absent;
}

const struct driver *driver(void)
{
    const struct driver *found = load_acquire(&loaded);

    return likely(found) ? found : load();
}

bool driver_resolve_function(void *handle, CUfunction *function, CUmodule *module)
{
    *function = handle;
    return driver_answers(cuFuncGetModule, module, *function) ||
           (driver_answers(cuKernelGetFunction, function, handle) &&
            driver_answers(cuFuncGetModule, module, *function));
}

enum trace_memory_kind driver_memory_kind(uint64_t address)
{
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 0, managed = 0;
    void *answers[] = {&type, &managed};

    if (!driver_answers(cuPointerGetAttributes, ARRAY_SIZE(wanted), wanted, answers, address))
        return TRACE_MEMORY_UNKNOWN;
    if (managed)
        return TRACE_MEMORY_MANAGED;
    if (type == CU_MEMORYTYPE_HOST)
        return TRACE_MEMORY_PINNED;
    return type ? TRACE_MEMORY_DEVICE : TRACE_MEMORY_PAGEABLE;
}

static unsigned architecture_of(CUdevice device)
{
    int major, minor;

    return driver_answers(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                          device) &&
                   driver_answers(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                  device)
               ? 10 * major + minor
               : 0;
}

unsigned driver_common_architecture(void)
{
    unsigned first = architecture_of(0);
    int count = 0;

    driver_answers(cuDeviceGetCount, &count);
    for (CUdevice device = 1; device < count; device++)
        if (architecture_of(device) != first)
            return 0;
    return first;
}
