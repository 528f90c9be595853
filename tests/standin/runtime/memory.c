// Allocation, release, pointer queries and memsets.
#include "call.h"

enum {
    PITCH_ELEMENT_SIZE = 4
};

static cudaError_t allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return DRIVER(cuMemAllocPitch, (CUdeviceptr *)pointer, pitch, width, height, PITCH_ELEMENT_SIZE);
}

CALL(cudaMalloc, 3020, NEEDS_CONTEXT, (void **, pointer), (size_t, size))
{
    if (pointer && size == 0) {
        *pointer = NULL;
        return cudaSuccess;
    }
    return DRIVER(cuMemAlloc, (CUdeviceptr *)pointer, size);
}

CALL(cudaMallocPitch, 3020, NEEDS_CONTEXT, (void **, pointer), (size_t *, pitch), (size_t, width),
     (size_t, height))
{
    return allocate_pitched(pointer, pitch, width, height);
}

CALL(cudaMalloc3D, 3020, NEEDS_CONTEXT, (struct cudaPitchedPtr *, pitched), (struct cudaExtent, extent))
{
    if (!pitched)
        return cudaErrorInvalidValue;
    pitched->xsize = extent.width;
    pitched->ysize = extent.height;
    return allocate_pitched(&pitched->ptr, &pitched->pitch, extent.width, extent.height * extent.depth);
}

CALL(cudaMallocManaged, 6000, NEEDS_CONTEXT, (void **, pointer), (size_t, size), (unsigned, flags))
{
    return DRIVER(cuMemAllocManaged, (CUdeviceptr *)pointer, size, flags);
}

CALL(cudaMallocHost, 3020, NEEDS_CONTEXT, (void **, pointer), (size_t, size))
{
    return DRIVER(cuMemHostAlloc, pointer, size, 0);
}

CALL(cudaHostAlloc, 3020, NEEDS_CONTEXT, (void **, pointer), (size_t, size), (unsigned, flags))
{
    return DRIVER(cuMemHostAlloc, pointer, size, flags);
}

CALL(cudaHostRegister, 4000, NEEDS_CONTEXT, (void *, pointer), (size_t, size), (unsigned, flags))
{
    return DRIVER(cuMemHostRegister, pointer, size, flags);
}

CALL(cudaFree, 3020, NEEDS_CONTEXT, (void *, pointer))
{
    return pointer ? DRIVER(cuMemFree, (CUdeviceptr)pointer) : cudaSuccess;
}

CALL(cudaFreeHost, 3020, NEEDS_CONTEXT, (void *, pointer))
{
    return pointer ? DRIVER(cuMemFreeHost, pointer) : cudaSuccess;
}

CALL(cudaHostUnregister, 4000, NEEDS_CONTEXT, (void *, pointer))
{
    return DRIVER(cuMemHostUnregister, pointer);
}

CALL(cudaHostGetDevicePointer, 3020, NEEDS_CONTEXT, (void **, mapped), (void *, pointer), (unsigned, flags))
{
    return DRIVER(cuMemHostGetDevicePointer, (CUdeviceptr *)mapped, pointer, flags);
}

CALL(cudaMemGetInfo, 3020, NEEDS_CONTEXT, (size_t *, available), (size_t *, total))
{
    return DRIVER(cuMemGetInfo, available, total);
}

TWIN_CALLS(cudaMemPrefetchAsync, 12020, _ptsz, 12020, (const void *, pointer), (size_t, size),
           (struct cudaMemLocation, location), (unsigned, flags), (cudaStream_t, stream))
{
    CUmemLocation target = {.type = (CUmemLocationType)location.type, .id = location.id};
    return DRIVER(cuMemPrefetchAsync, (CUdeviceptr)pointer, size, target, flags, stream);
}

CALL(cudaPointerGetAttributes, 4000, NEEDS_DRIVER, (struct cudaPointerAttributes *, answer),
     (const void *, pointer))
{
    if (!answer)
        return cudaErrorInvalidValue;
    unsigned managed = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                        CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&answer->type, &managed, &answer->device, &answer->devicePointer, &answer->hostPointer};
    TRY(DRIVER(cuPointerGetAttributes, COUNT_OF(attributes), attributes, values, (CUdeviceptr)pointer));
    if (managed)
        answer->type = cudaMemoryTypeManaged;
    return cudaSuccess;
}

SYNC_AND_ASYNC_CALLS(cudaMemset, 3020, (void *, pointer), (int, value), (size_t, size))
{
    return DRIVER_EITHER(cuMemsetD8, (CUdeviceptr)pointer, value, size);
}

SYNC_AND_ASYNC_CALLS(cudaMemset2D, 3020, (void *, pointer), (size_t, pitch), (int, value), (size_t, width),
                     (size_t, height))
{
    return DRIVER_EITHER(cuMemsetD2D8, (CUdeviceptr)pointer, pitch, value, width, height);
}

SYNC_AND_ASYNC_CALLS(cudaMemset3D, 3020, (struct cudaPitchedPtr, pitched), (int, value),
                     (struct cudaExtent, extent))
{
    for (size_t slice = 0; slice < extent.depth; slice++) {
        CUdeviceptr start = (CUdeviceptr)pitched.ptr + slice * pitched.pitch * pitched.ysize;
        TRY(DRIVER_EITHER(cuMemsetD2D8, start, pitched.pitch, value, extent.width, extent.height));
    }
    return cudaSuccess;
}
