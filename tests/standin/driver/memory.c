// Allocation and release.
#include "driver.h"

enum {
    PITCH_ALIGNMENT = 512
};

static CUresult allocate_pinned(void **pointer, size_t size)
{
    CUdeviceptr start = 0;
    if (pointer && size > 0)
        TRY(allocate(&start, size, MEMORY_PINNED, current_context()));
    return ANSWER(pointer, (void *)start);
}

static bool starts_at(CUdeviceptr start, enum memory_kind kind)
{
    const struct allocation *allocation = find_allocation(start);
    return allocation && allocation->start == start && allocation->kind == kind;
}

static CUresult wait_and_release(CUdeviceptr start)
{
    TRY(wait_for_context(current_context()));
    release_allocation(start);
    return CUDA_SUCCESS;
}

ENTRY(cuMemAlloc, _v2, 3020, NEEDS_CONTEXT, (CUdeviceptr *, start), (size_t, size))
{
    return allocate(start, size, MEMORY_DEVICE, current_context());
}

ENTRY(cuMemAllocPitch, _v2, 3020, NEEDS_CONTEXT, (CUdeviceptr *, start), (size_t *, pitch), (size_t, width),
      (size_t, height), (unsigned, element_size))
{
    if (element_size != 4 && element_size != 8 && element_size != 16)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(ANSWER(pitch, (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT));
    return allocate(start, *pitch * height, MEMORY_DEVICE, current_context());
}

ENTRY(cuMemAllocManaged, , 6000, NEEDS_CONTEXT, (CUdeviceptr *, start), (size_t, size), (unsigned, flags))
{
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    return allocate(start, size, MEMORY_MANAGED, current_context());
}

ENTRY(cuMemAllocHost, _v2, 3020, NEEDS_CONTEXT, (void **, pointer), (size_t, size))
{
    return allocate_pinned(pointer, size);
}

ENTRY(cuMemHostAlloc, , 2020, NEEDS_CONTEXT, (void **, pointer), (size_t, size), (unsigned, flags))
{
    return allocate_pinned(pointer, size);
}

ENTRY(cuMemHostRegister, _v2, 6050, NEEDS_CONTEXT, (void *, pointer), (size_t, size), (unsigned, flags))
{
    return register_range((CUdeviceptr)pointer, size);
}

ENTRY(cuMemFree, _v2, 3020, NEEDS_CONTEXT, (CUdeviceptr, start))
{
    if (starts_at(start, MEMORY_DEVICE) || starts_at(start, MEMORY_MANAGED))
        return wait_and_release(start);
    return start ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

ENTRY(cuMemFreeHost, , 2000, NEEDS_CONTEXT, (void *, pointer))
{
    if (starts_at((CUdeviceptr)pointer, MEMORY_PINNED))
        return wait_and_release((CUdeviceptr)pointer);
    return pointer ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

ENTRY(cuMemHostUnregister, , 4000, NEEDS_CONTEXT, (void *, pointer))
{
    if (starts_at((CUdeviceptr)pointer, MEMORY_REGISTERED))
        return wait_and_release((CUdeviceptr)pointer);
    return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

ENTRY(cuMemGetInfo, _v2, 3020, NEEDS_CONTEXT, (size_t *, available), (size_t *, total))
{
    TRY(ANSWER(total, MEMORY_SIZE));
    return ANSWER(available, MEMORY_SIZE - allocated_size());
}

TWIN_ENTRIES(cuMemPrefetchAsync, _v2, _ptsz, 12020, (CUdeviceptr, start), (size_t, size),
             (CUmemLocation, location), (unsigned, flags), (CUstream, stream))
{
    TRY(resolve_stream(&stream));
    const struct allocation *allocation = find_allocation(start);
    if (!allocation_covers(allocation, start, size) || allocation->kind != MEMORY_MANAGED)
        return CUDA_ERROR_INVALID_VALUE;
    queue_work(stream);
    return CUDA_SUCCESS;
}
