/* Every copy and memset, reduced to rows of bytes. An encoder's variant is its trace_copy flags. */
#include "preload/cuda/memory_kinds.h"
#include "preload/state/thread.h"
#include "preload/writer/record.h"

#include <cuda.h>
#include <driver_types.h>
#include <string.h>

static const struct {
    enum role role;
    enum trace_operand operand;
    enum trace_side side;
} operand_roles[] = {
    {TARGET, TRACE_TARGET, TRACE_SIDE_UNSTATED},         {SOURCE, TRACE_SOURCE, TRACE_SIDE_UNSTATED},
    {TARGET_ON_HOST, TRACE_TARGET, TRACE_SIDE_HOST},     {SOURCE_ON_HOST, TRACE_SOURCE, TRACE_SIDE_HOST},
    {TARGET_ON_DEVICE, TRACE_TARGET, TRACE_SIDE_DEVICE}, {SOURCE_ON_DEVICE, TRACE_SOURCE, TRACE_SIDE_DEVICE},
    {TARGET_ARRAY, TRACE_TARGET, TRACE_SIDE_ARRAY},      {SOURCE_ARRAY, TRACE_SOURCE, TRACE_SIDE_ARRAY},
    {TARGET_SYMBOL, TRACE_TARGET, TRACE_SIDE_SYMBOL},    {SOURCE_SYMBOL, TRACE_SOURCE, TRACE_SIDE_SYMBOL},
};

static enum trace_side side_by_direction(int direction, enum trace_operand operand)
{
    switch (direction) {
    case cudaMemcpyHostToHost:
        return TRACE_SIDE_HOST;
    case cudaMemcpyHostToDevice:
        return operand == TRACE_SOURCE ? TRACE_SIDE_HOST : TRACE_SIDE_DEVICE;
    case cudaMemcpyDeviceToHost:
        return operand == TRACE_SOURCE ? TRACE_SIDE_DEVICE : TRACE_SIDE_HOST;
    case cudaMemcpyDeviceToDevice:
        return TRACE_SIDE_DEVICE;
    case cudaMemcpyDefault:
        return TRACE_SIDE_UNSTATED;
    default:
        return TRACE_SIDE_INVALID;
    }
}

/* The driver is asked too, since memory can also come from calls that no hook sees. */
static void write_copy(struct call *call, struct trace_copy *copy)
{
    enum trace_operand last = call->encoder->op == TRACE_OP_MEMSET ? TRACE_TARGET : TRACE_SOURCE;
    bool linear = copy->height == 1 && copy->depth == 1 && !has(call, HEIGHT);
    size_t size = linear ? offsetof(struct trace_copy, height) : sizeof *copy;

    copy->stream = argument(call, STREAM);
    copy->flags = call->encoder->variant | argument(call, FLAGS);
    for (enum trace_operand i = TRACE_TARGET; i <= last; i++) {
        if (copy->stated[i] == TRACE_SIDE_UNSTATED && self.runtime.hook)
            copy->stated[i] = side_by_direction(self.runtime.direction, i);
        if (copy->stated[i] != TRACE_SIDE_ARRAY && copy->stated[i] != TRACE_SIDE_SYMBOL)
            copy->found[i] = memory_kind_at(copy->address[i]);
    }
    memcpy(record_payload(call, size), copy, size);
}

static void write_from_arguments(struct call *call)
{
    struct trace_copy copy = {
        .width = argument(call, BYTES) + 2 * argument(call, ELEMENTS_16) + 4 * argument(call, ELEMENTS_32),
        .height = has(call, HEIGHT) ? argument(call, HEIGHT) : 1,
        .depth = 1,
        .pitch = {argument(call, TARGET_PITCH), argument(call, SOURCE_PITCH)},
    };

    for (size_t i = 0; i < ARRAY_SIZE(operand_roles); i++) {
        if (has(call, operand_roles[i].role)) {
            copy.address[operand_roles[i].operand] = argument(call, operand_roles[i].role);
            copy.stated[operand_roles[i].operand] = operand_roles[i].side;
        }
    }
    /* A linear record has no height, which reads as 0: an empty copy must say so by its width. */
    if (!copy.height)
        copy.width = 0;
    write_copy(call, &copy);
}

struct described_operand {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, pitch, z, rows_in_slice;
};

static void set_operand(struct trace_copy *copy, enum trace_operand i, struct described_operand operand)
{
    copy->pitch[i] = operand.pitch;
    copy->slice_pitch[i] = operand.pitch * operand.rows_in_slice;
    copy->address[i] = operand.x + operand.y * copy->pitch[i] + operand.z * copy->slice_pitch[i];
    if (operand.type == CU_MEMORYTYPE_ARRAY) {
        copy->stated[i] = TRACE_SIDE_ARRAY;
        copy->address[i] = (uintptr_t)operand.array;
    } else if (operand.type == CU_MEMORYTYPE_HOST) {
        copy->stated[i] = TRACE_SIDE_HOST;
        copy->address[i] += (uintptr_t)operand.host;
    } else {
        copy->stated[i] = operand.type == CU_MEMORYTYPE_DEVICE ? TRACE_SIDE_DEVICE : TRACE_SIDE_UNSTATED;
        copy->address[i] += operand.device;
    }
}

#define OPERAND(description, side, ...)                                                                      \
    (struct described_operand)                                                                               \
    {                                                                                                        \
        (description)->side##MemoryType, (description)->side##Host, (description)->side##Device,             \
            (description)->side##Array, (description)->side##XInBytes, (description)->side##Y,               \
            (description)->side##Pitch, __VA_ARGS__                                                          \
    }

static void set_shape(struct trace_copy *copy, size_t width, size_t height, size_t depth)
{
    copy->width = height && depth ? width : 0;
    copy->height = height;
    copy->depth = depth;
}

static void write_2d(struct call *call)
{
    const CUDA_MEMCPY2D *description = pointer_argument(call, DESCRIPTION);
    struct trace_copy copy = {0};

    if (description) {
        set_shape(&copy, description->WidthInBytes, description->Height, 1);
        set_operand(&copy, TRACE_TARGET, OPERAND(description, dst, 0, 0));
        set_operand(&copy, TRACE_SOURCE, OPERAND(description, src, 0, 0));
    }
    write_copy(call, &copy);
}

_Static_assert(sizeof(CUDA_MEMCPY3D) == sizeof(CUDA_MEMCPY3D_PEER),
               "the peer form only fills two reserved fields");

static void write_3d(struct call *call)
{
    const CUDA_MEMCPY3D *description = pointer_argument(call, DESCRIPTION);
    struct trace_copy copy = {0};

    if (description) {
        set_shape(&copy, description->WidthInBytes, description->Height, description->Depth);
        set_operand(&copy, TRACE_TARGET,
                    OPERAND(description, dst, description->dstZ, description->dstHeight));
        set_operand(&copy, TRACE_SOURCE,
                    OPERAND(description, src, description->srcZ, description->srcHeight));
    }
    write_copy(call, &copy);
}

const struct encoder encode_copy = {TRACE_OP_COPY, .enter = write_from_arguments};
const struct encoder encode_copy_peer = {TRACE_OP_COPY, .variant = TRACE_COPY_PEER,
                                         .enter = write_from_arguments};
const struct encoder encode_copy_2d = {TRACE_OP_COPY, .enter = write_2d};
const struct encoder encode_copy_3d = {TRACE_OP_COPY, .enter = write_3d};
const struct encoder encode_copy_3d_peer = {TRACE_OP_COPY, .variant = TRACE_COPY_PEER, .enter = write_3d};
const struct encoder encode_memset = {TRACE_OP_MEMSET, .enter = write_from_arguments};
