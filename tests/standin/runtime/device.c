// Devices, and the primary contexts that the runtime makes current on demand.
#include "call.h"

#include <pthread.h>
#include <string.h>

enum {
    MAX_DEVICES = 16
};

struct primary {
    _Atomic(CUcontext) context;
    atomic_bool retained; // false again after a reset
};

static struct primary primaries[MAX_DEVICES];
static pthread_mutex_t retain_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int chosen_device;

static cudaError_t check_device(int device)
{
    int count;
    TRY(DRIVER(cuDeviceGetCount, &count));
    return device >= 0 && device < count && device < MAX_DEVICES ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t standin_primary_context(CUcontext *context, int device)
{
    TRY(check_device(device));
    struct primary *primary = &primaries[device];
    cudaError_t status = cudaSuccess;
    pthread_mutex_lock(&retain_lock);
    *context = primary->context;
    if (!primary->retained)
        status = DRIVER(cuDevicePrimaryCtxRetain, context, device);
    primary->context = *context;
    primary->retained = status == cudaSuccess;
    pthread_mutex_unlock(&retain_lock);
    return status;
}

static cudaError_t bind_primary(int device)
{
    CUcontext context;
    TRY(standin_primary_context(&context, device));
    return DRIVER(cuCtxSetCurrent, context);
}

// The device whose primary context this is, or -1.
static int primary_device(CUcontext context)
{
    for (int device = 0; context && device < MAX_DEVICES; device++)
        if (primaries[device].context == context)
            return device;
    return -1;
}

cudaError_t standin_bind_context(void)
{
    CUcontext context;
    TRY(DRIVER(cuCtxGetCurrent, &context));
    if (!context)
        return bind_primary(chosen_device);
    int device = primary_device(context);
    return device < 0 || primaries[device].retained ? cudaSuccess : bind_primary(device);
}

CALL(cudaSetDevice, 3020, NEEDS_DRIVER, (int, device))
{
    TRY(bind_primary(device));
    chosen_device = device;
    return cudaSuccess;
}

CALL(cudaGetDevice, 3020, NEEDS_DRIVER, (int *, device))
{
    if (!device)
        return cudaErrorInvalidValue;
    if (DRIVER(cuCtxGetDevice, device) != cudaSuccess)
        *device = chosen_device;
    return cudaSuccess;
}

CALL(cudaDeviceReset, 3020, NEEDS_DRIVER)
{
    CUcontext context;
    TRY(DRIVER(cuCtxGetCurrent, &context));
    int device = primary_device(context) < 0 ? chosen_device : primary_device(context);
    primaries[device].retained = false;
    return DRIVER(cuDevicePrimaryCtxReset, device);
}

CALL(cudaDeviceSynchronize, 3020, NEEDS_CONTEXT)
{
    CUcontext context;
    TRY(DRIVER(cuCtxGetCurrent, &context));
    return DRIVER(cuCtxSynchronize, context);
}

CALL(cudaGetDeviceCount, 3020, NEEDS_DRIVER, (int *, count))
{
    return DRIVER(cuDeviceGetCount, count);
}

CALL(cudaDeviceGetAttribute, 5000, NEEDS_DRIVER, (int *, value), (enum cudaDeviceAttr, attribute),
     (int, device))
{
    return DRIVER(cuDeviceGetAttribute, value, (CUdevice_attribute)attribute, device);
}

CALL(cudaGetDeviceProperties, 12000, NEEDS_DRIVER, (struct cudaDeviceProp *, properties), (int, device))
{
    if (!properties)
        return cudaErrorInvalidValue;
    memset(properties, 0, sizeof *properties);
    const struct {
        int *field;
        CUdevice_attribute attribute;
    } fields[] = {
        {&properties->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&properties->multiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&properties->maxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
        {&properties->warpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
        {&properties->unifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
        {&properties->managedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
        {&properties->concurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
        {&properties->cooperativeLaunch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        TRY(DRIVER(cuDeviceGetAttribute, fields[i].field, fields[i].attribute, device));
    TRY(DRIVER(cuDeviceTotalMem, &properties->totalGlobalMem, device));
    return DRIVER(cuDeviceGetName, properties->name, sizeof properties->name, device);
}

CALL(cudaDeviceCanAccessPeer, 4000, NEEDS_DRIVER, (int *, can_access), (int, device), (int, peer))
{
    return DRIVER(cuDeviceCanAccessPeer, can_access, device, peer);
}

CALL(cudaDeviceEnablePeerAccess, 4000, NEEDS_CONTEXT, (int, peer), (unsigned, flags))
{
    CUcontext context;
    TRY(standin_primary_context(&context, peer));
    return DRIVER(cuCtxEnablePeerAccess, context, flags);
}

CALL(cudaDeviceDisablePeerAccess, 4000, NEEDS_CONTEXT, (int, peer))
{
    CUcontext context;
    TRY(standin_primary_context(&context, peer));
    return DRIVER(cuCtxDisablePeerAccess, context);
}
