// Copies: the stated kind picks the driver call, whatever the pointers really are.
#include "call.h"

static cudaError_t copy_linear(void *target, const void *source, size_t size, enum cudaMemcpyKind kind,
                               cudaStream_t stream, bool asynchronous)
{
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return DRIVER_EITHER(cuMemcpyHtoD, (CUdeviceptr)target, source, size);
    case cudaMemcpyDeviceToHost:
        return DRIVER_EITHER(cuMemcpyDtoH, target, (CUdeviceptr)source, size);
    case cudaMemcpyDeviceToDevice:
        return DRIVER_EITHER(cuMemcpyDtoD, (CUdeviceptr)target, (CUdeviceptr)source, size);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return DRIVER_EITHER(cuMemcpy, (CUdeviceptr)target, (CUdeviceptr)source, size);
    default:
        return cudaErrorInvalidMemcpyDirection;
    }
}

static cudaError_t locate_in_symbol(void **place, const void *symbol, size_t offset, size_t size)
{
    CUdeviceptr start;
    size_t capacity;
    TRY(standin_find_variable(&start, &capacity, symbol));
    *place = (void *)(start + offset);
    return offset <= capacity && size <= capacity - offset ? cudaSuccess : cudaErrorInvalidValue;
}

static cudaError_t stated_types(CUmemorytype *target, CUmemorytype *source, enum cudaMemcpyKind kind)
{
    static const CUmemorytype types[][2] = {
        [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
        [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
        [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
        [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
        [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
    };
    if (kind >= COUNT_OF(types))
        return cudaErrorInvalidMemcpyDirection;
    *source = types[kind][0];
    *target = types[kind][1];
    return cudaSuccess;
}

// The descriptor types differ but name their fields alike. Only the field for the stated type is set,
// so that a recorder which reads the other one is found out.
#define PLACE(shape, side, pointer, pitch)                                                                   \
    do {                                                                                                     \
        if ((shape).side##MemoryType == CU_MEMORYTYPE_HOST)                                                  \
            (shape).side##Host = (pointer);                                                                  \
        else                                                                                                 \
            (shape).side##Device = (CUdeviceptr)(pointer);                                                   \
        (shape).side##Pitch = (pitch);                                                                       \
        if ((pitch) < (shape).WidthInBytes)                                                                  \
            return cudaErrorInvalidPitchValue;                                                               \
    } while (0)

#define PLACE_IN_VOLUME(shape, side, copy)                                                                   \
    do {                                                                                                     \
        PLACE(shape, side, (copy)->side##Ptr.ptr, (copy)->side##Ptr.pitch);                                  \
        (shape).side##Height = (copy)->side##Ptr.ysize;                                                      \
        (shape).side##XInBytes = (copy)->side##Pos.x;                                                        \
        (shape).side##Y = (copy)->side##Pos.y;                                                               \
        (shape).side##Z = (copy)->side##Pos.z;                                                               \
    } while (0)

#define DESCRIBE_VOLUME(shape, copy, kind)                                                                   \
    do {                                                                                                     \
        TRY(stated_types(&(shape).dstMemoryType, &(shape).srcMemoryType, kind));                             \
        (shape).WidthInBytes = (copy)->extent.width;                                                         \
        (shape).Height = (copy)->extent.height;                                                              \
        (shape).Depth = (copy)->extent.depth;                                                                \
        PLACE_IN_VOLUME(shape, dst, copy);                                                                   \
        PLACE_IN_VOLUME(shape, src, copy);                                                                   \
    } while (0)

SYNC_AND_ASYNC_CALLS(cudaMemcpy, 3020, (void *, target), (const void *, source), (size_t, size),
                     (enum cudaMemcpyKind, kind))
{
    return copy_linear(target, source, size, kind, stream, asynchronous);
}

SYNC_AND_ASYNC_CALLS(cudaMemcpyToSymbol, 3020, (const void *, symbol), (const void *, source), (size_t, size),
                     (size_t, offset), (enum cudaMemcpyKind, kind))
{
    void *target;
    TRY(locate_in_symbol(&target, symbol, offset, size));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)
        return cudaErrorInvalidMemcpyDirection;
    return copy_linear(target, source, size, kind, stream, asynchronous);
}

SYNC_AND_ASYNC_CALLS(cudaMemcpyFromSymbol, 3020, (void *, target), (const void *, symbol), (size_t, size),
                     (size_t, offset), (enum cudaMemcpyKind, kind))
{
    void *source;
    TRY(locate_in_symbol(&source, symbol, offset, size));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice)
        return cudaErrorInvalidMemcpyDirection;
    return copy_linear(target, source, size, kind, stream, asynchronous);
}

SYNC_AND_ASYNC_CALLS(cudaMemcpy2D, 3020, (void *, target), (size_t, target_pitch), (const void *, source),
                     (size_t, source_pitch), (size_t, width), (size_t, height), (enum cudaMemcpyKind, kind))
{
    CUDA_MEMCPY2D shape = {.WidthInBytes = width, .Height = height};
    TRY(stated_types(&shape.dstMemoryType, &shape.srcMemoryType, kind));
    PLACE(shape, dst, target, target_pitch);
    PLACE(shape, src, source, source_pitch);
    return asynchronous ? DRIVER(cuMemcpy2DAsync, &shape, stream) : DRIVER(cuMemcpy2DUnaligned, &shape);
}

SYNC_AND_ASYNC_CALLS(cudaMemcpy3D, 3020, (const struct cudaMemcpy3DParms *, copy))
{
    if (!copy)
        return cudaErrorInvalidValue;
    CUDA_MEMCPY3D shape = {0};
    DESCRIBE_VOLUME(shape, copy, copy->kind);
    return DRIVER_EITHER(cuMemcpy3D, &shape);
}

SYNC_AND_ASYNC_CALLS(cudaMemcpy3DPeer, 4000, (const struct cudaMemcpy3DPeerParms *, copy))
{
    if (!copy)
        return cudaErrorInvalidValue;
    CUDA_MEMCPY3D_PEER shape = {0};
    DESCRIBE_VOLUME(shape, copy, cudaMemcpyDeviceToDevice);
    TRY(standin_primary_context(&shape.dstContext, copy->dstDevice));
    TRY(standin_primary_context(&shape.srcContext, copy->srcDevice));
    return DRIVER_EITHER(cuMemcpy3DPeer, &shape);
}

#define PEER_PARAMETERS                                                                                      \
    (void *, target), (int, target_device), (const void *, source), (int, source_device), (size_t, size)

static cudaError_t copy_peer(PARAMETERS(PEER_PARAMETERS), cudaStream_t stream, bool asynchronous)
{
    CUcontext target_context, source_context;
    TRY(standin_primary_context(&target_context, target_device));
    TRY(standin_primary_context(&source_context, source_device));
    return DRIVER_EITHER(cuMemcpyPeer, (CUdeviceptr)target, target_context, (CUdeviceptr)source,
                         source_context, size);
}

// The runtime has no per-thread twins of these two.
CALL(cudaMemcpyPeer, 4000, NEEDS_CONTEXT, PEER_PARAMETERS)
{
    return copy_peer(ARGUMENTS(PEER_PARAMETERS), NULL, false);
}

CALL(cudaMemcpyPeerAsync, 4000, NEEDS_CONTEXT, PEER_PARAMETERS, (cudaStream_t, stream))
{
    return copy_peer(ARGUMENTS(PEER_PARAMETERS), stream, true);
}
