/* Calls that queue several things. Each member gets a record as if it had been a call of its own. */
#include "preload/hooks/encoders.h"
#include "preload/writer/record.h"

#include <cuda.h>

static void record_copies(struct call *call)
{
    const uint64_t *targets = pointer_argument(call, TARGETS), *sources = pointer_argument(call, SOURCES);
    const uint64_t *sizes = pointer_argument(call, SIZES);

    for (size_t i = 0; i < argument(call, COUNT); i++) {
        /* A discard leaves the contents undefined, so it counts as a write. */
        struct call member = sequel_of(call, sources ? &encode_copy : &encode_memset);

        set_argument(&member, TARGET, targets[i]);
        set_argument(&member, SOURCE, sources ? sources[i] : 0);
        set_argument(&member, BYTES, sizes[i]);
        record_whole(&member, 0);
    }
}

#if CUDA_VERSION >= 12080
/* With an array on either side, sizes are in elements that only the array knows: that is left out. */
static void record_3d_copies(struct call *call)
{
    const CUDA_MEMCPY3D_BATCH_OP *copy = pointer_argument(call, DESCRIPTION);

    for (size_t i = 0; i < argument(call, COUNT); i++, copy++) {
        const CUextent3D *extent = &copy->extent;
        CUDA_MEMCPY3D description = {
            .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
            .srcDevice = copy->src.op.ptr.ptr,
            .srcPitch = copy->src.op.ptr.rowLength ? copy->src.op.ptr.rowLength : extent->width,
            .srcHeight = copy->src.op.ptr.layerHeight ? copy->src.op.ptr.layerHeight : extent->height,
            .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
            .dstDevice = copy->dst.op.ptr.ptr,
            .dstPitch = copy->dst.op.ptr.rowLength ? copy->dst.op.ptr.rowLength : extent->width,
            .dstHeight = copy->dst.op.ptr.layerHeight ? copy->dst.op.ptr.layerHeight : extent->height,
            .WidthInBytes = extent->width,
            .Height = extent->height,
            .Depth = extent->depth,
        };
        bool is_linear = copy->src.type == CU_MEMCPY_OPERAND_TYPE_POINTER &&
                         copy->dst.type == CU_MEMCPY_OPERAND_TYPE_POINTER;
        struct call member = sequel_of(call, is_linear ? &encode_copy_3d : &encode_stream_pass);

        set_argument(&member, DESCRIPTION, (uintptr_t)&description);
        record_whole(&member, 0);
    }
}
#else
static void record_3d_copies(struct call *call)
{
    struct call whole = sequel_of(call, &encode_unmodelled);

    record_whole(&whole, 0);
}
#endif

static void write_value(struct call *call)
{
    *(struct trace_memory *)record_payload(call, sizeof(struct trace_memory)) = (struct trace_memory){
        .stream = argument(call, STREAM),
        .address = argument(call, ADDRESS),
        .size = has(call, VALUE_64) ? sizeof(uint64_t) : sizeof(uint32_t),
        .owner = argument(call, VALUE_64) | argument(call, VALUE_32),
        .flags = argument(call, FLAGS),
    };
}

/* Waits and writes have the same layout. */
static void record_values(struct call *call)
{
    const CUstreamBatchMemOpParams *next = pointer_argument(call, DESCRIPTION);

    for (size_t i = 0; i < argument(call, COUNT_32); i++, next++) {
        CUstreamBatchMemOpType type = next->operation;
        bool waits = type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WAIT_VALUE_64;
        bool writes = type == CU_STREAM_MEM_OP_WRITE_VALUE_32 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64;
        struct call member = sequel_of(call, waits    ? &encode_wait_value
                                             : writes ? &encode_write_value
                                                      : &encode_stream_pass);

        set_argument(&member, ADDRESS, next->waitValue.address);
        set_argument(&member, FLAGS, waits ? next->waitValue.flags : 0);
        if (type == CU_STREAM_MEM_OP_WAIT_VALUE_64 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64)
            set_argument(&member, VALUE_64, next->waitValue.value64);
        else
            set_argument(&member, VALUE_32, next->waitValue.value);
        record_whole(&member, 0);
    }
}

const struct encoder encode_copy_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_copies};
const struct encoder encode_discard_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_copies};
const struct encoder encode_copy_3d_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_3d_copies};
const struct encoder encode_value_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_values};
const struct encoder encode_wait_value = {TRACE_OP_WAIT_VALUE, .enter = write_value};
const struct encoder encode_write_value = {TRACE_OP_WRITE_VALUE, .enter = write_value};
