// Every copy form, as one strided copy that happens at once.
#include "driver.h"

#include <string.h>

struct operand {
    CUmemorytype stated_type;
    CUdeviceptr start;
    size_t pitch, slice_pitch;
};

struct copy {
    struct operand target, source;
    size_t width, height, depth;
};

enum residence {
    PAGEABLE,
    PINNED,
    ON_DEVICE
};

static CUresult check_operand(const struct operand *operand, const struct copy *copy,
                              enum residence *residence)
{
    if (!operand->start || operand->stated_type == CU_MEMORYTYPE_ARRAY ||
        (copy->height > 1 && operand->pitch < copy->width))
        return CUDA_ERROR_INVALID_VALUE;
    size_t span =
        (copy->depth - 1) * operand->slice_pitch + (copy->height - 1) * operand->pitch + copy->width;
    const struct allocation *allocation = find_allocation(operand->start);
    if (allocation_covers(allocation, operand->start, span)) {
        *residence = allocation->kind == MEMORY_DEVICE ? ON_DEVICE : PINNED;
        return CUDA_SUCCESS;
    }
    // A partly registered range counts as pageable.
    *residence = PAGEABLE;
    bool may_be_pageable = operand->stated_type != CU_MEMORYTYPE_DEVICE && !is_driver_address(operand->start);
    return may_be_pageable ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static void *row_of(const struct operand *operand, size_t row, size_t slice)
{
    return (void *)(operand->start + slice * operand->slice_pitch + row * operand->pitch);
}

static CUresult run_copy(struct copy copy, CUstream stream, bool asynchronous)
{
    TRY(resolve_stream(&stream));
    if (copy.width == 0 || copy.height == 0 || copy.depth == 0)
        return CUDA_SUCCESS;
    enum residence target, source;
    TRY(check_operand(&copy.target, &copy, &target));
    TRY(check_operand(&copy.source, &copy, &source));
    struct marker marker = queue_work(stream);
    bool waits = asynchronous ? target == PAGEABLE : target != ON_DEVICE || source != ON_DEVICE;
    if (waits)
        TRY(wait_for_work(marker));
    for (size_t slice = 0; slice < copy.depth; slice++)
        for (size_t row = 0; row < copy.height; row++)
            memmove(row_of(&copy.target, row, slice), row_of(&copy.source, row, slice), copy.width);
    return CUDA_SUCCESS;
}

static struct copy linear(CUmemorytype target_type, CUdeviceptr target, CUmemorytype source_type,
                          CUdeviceptr source, size_t size)
{
    return (struct copy){{.stated_type = target_type, .start = target},
                         {.stated_type = source_type, .start = source},
                         size,
                         1,
                         1};
}

static struct operand strided(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch,
                              size_t height, size_t x, size_t y, size_t z)
{
    CUdeviceptr base = type == CU_MEMORYTYPE_HOST ? (CUdeviceptr)host : device;
    return (struct operand){type, base + (z * height + y) * pitch + x, pitch, pitch * height};
}

#define LINEAR(target_type, source_type)                                                                     \
    linear(CU_MEMORYTYPE_##target_type, (CUdeviceptr)target, CU_MEMORYTYPE_##source_type,                    \
           (CUdeviceptr)source, size)

// The three descriptor types differ, but name their fields alike.
#define SIDE(side, height, z)                                                                                \
    strided(shape->side##MemoryType, shape->side##Host, shape->side##Device, shape->side##Pitch, height,     \
            shape->side##XInBytes, shape->side##Y, z)
#define STRIDED(target, source, depth)                                                                       \
    (shape ? (struct copy){target, source, shape->WidthInBytes, shape->Height, depth} : linear(0, 0, 0, 0, 1))
#define PLANE STRIDED(SIDE(dst, 0, 0), SIDE(src, 0, 0), 1)
#define VOLUME                                                                                               \
    STRIDED(SIDE(dst, shape->dstHeight, shape->dstZ), SIDE(src, shape->srcHeight, shape->srcZ), shape->Depth)

// Four entry points: synchronous and asynchronous, each with its per-thread twin.
#define COPY_ENTRIES(form, suffix, version, copy, ...)                                                       \
    TWIN_ENTRIES(cuMemcpy##form, suffix, _ptds, version, __VA_ARGS__)                                        \
    {                                                                                                        \
        return run_copy(copy, NULL, false);                                                                  \
    }                                                                                                        \
    TWIN_ENTRIES(cuMemcpy##form##Async, suffix, _ptsz, version, __VA_ARGS__, (CUstream, stream))             \
    {                                                                                                        \
        return run_copy(copy, stream, true);                                                                 \
    }

COPY_ENTRIES(, , 4000, LINEAR(UNIFIED, UNIFIED), (CUdeviceptr, target), (CUdeviceptr, source), (size_t, size))
COPY_ENTRIES(HtoD, _v2, 3020, LINEAR(DEVICE, HOST), (CUdeviceptr, target), (const void *, source),
             (size_t, size))
COPY_ENTRIES(DtoH, _v2, 3020, LINEAR(HOST, DEVICE), (void *, target), (CUdeviceptr, source), (size_t, size))
COPY_ENTRIES(DtoD, _v2, 3020, LINEAR(DEVICE, DEVICE), (CUdeviceptr, target), (CUdeviceptr, source),
             (size_t, size))
COPY_ENTRIES(Peer, , 4000, LINEAR(DEVICE, DEVICE), (CUdeviceptr, target), (CUcontext, target_context),
             (CUdeviceptr, source), (CUcontext, source_context), (size_t, size))
COPY_ENTRIES(2D, _v2, 3020, PLANE, (const CUDA_MEMCPY2D *, shape))
COPY_ENTRIES(3D, _v2, 3020, VOLUME, (const CUDA_MEMCPY3D *, shape))
COPY_ENTRIES(3DPeer, , 4000, VOLUME, (const CUDA_MEMCPY3D_PEER *, shape))

TWIN_ENTRIES(cuMemcpy2DUnaligned, _v2, _ptds, 3020, (const CUDA_MEMCPY2D *, shape))
{
    return run_copy(PLANE, NULL, false);
}

TWIN_ENTRIES(cuMemcpyWithAttributesAsync, , _ptsz, 13020, (CUdeviceptr, target), (CUdeviceptr, source),
             (size_t, size), (CUmemcpyAttributes *, attributes), (CUstream, stream))
{
    return attributes ? run_copy(LINEAR(UNIFIED, UNIFIED), stream, true) : CUDA_ERROR_INVALID_VALUE;
}

TWIN_ENTRIES(cuMemcpyBatchAsync, _v2, _ptsz, 13000, (CUdeviceptr *, targets), (CUdeviceptr *, sources),
             (size_t *, sizes), (size_t, count), (CUmemcpyAttributes *, attributes), (size_t *, firsts),
             (size_t, attribute_count), (CUstream, stream))
{
    for (size_t i = 0; i < count; i++)
        TRY(cuMemcpyWithAttributesAsync_body(targets[i], sources[i], sizes[i], attributes, stream));
    return CUDA_SUCCESS;
}
