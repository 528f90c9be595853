/* Calls that queue several things. Each member gets a record as if it had been a call of its own. */
#include "preload/hooks/encoders.h"
#include "preload/hooks/newer_abi.h"
#include "preload/writer/record.h"

#include <cuda.h>

static void record_member(struct call *member, size_t index, enum source_order order)
{
    unsigned flags = index ? TRACE_COPY_CONTINUES_BATCH : TRACE_COPY_BEGINS_BATCH;

    if (order == SOURCE_DURING_CALL)
        flags |= TRACE_COPY_READS_IN_CALL;
    else if (order == SOURCE_ANY_TIME)
        flags |= TRACE_COPY_READS_ANY_TIME;
    set_argument(member, FLAGS, flags);
    record_whole(member, 0);
}

static struct call linear_member(const struct call *call, uint64_t target, uint64_t source, uint64_t size)
{
    struct call member = sequel_of(call, &encode_copy);

    set_argument(&member, TARGET, target);
    set_argument(&member, SOURCE, source);
    set_argument(&member, BYTES, size);
    return member;
}

/* Each set of attributes holds from the member that its index names, up to the next set's. */
static void record_copies(struct call *call)
{
    const uint64_t *targets = pointer_argument(call, TARGETS), *sources = pointer_argument(call, SOURCES);
    const uint64_t *sizes = pointer_argument(call, SIZES), *firsts = pointer_argument(call, INDEXES);
    const struct copy_attributes *sets = pointer_argument(call, DESCRIPTION);
    size_t begun = 0;

    for (size_t i = 0; i < argument(call, COUNT); i++) {
        struct call member = linear_member(call, targets[i], sources[i], sizes[i]);

        begun += sets && firsts && begun < argument(call, INDEX_COUNT) && firsts[begun] == i;
        record_member(&member, i, begun ? sets[begun - 1].source_order : SOURCE_IN_STREAM_ORDER);
    }
}

static void record_lone_copy(struct call *call)
{
    const struct copy_attributes *attributes = pointer_argument(call, DESCRIPTION);
    struct call member =
        linear_member(call, argument(call, TARGET), argument(call, SOURCE), argument(call, BYTES));

    record_member(&member, 0, attributes ? attributes->source_order : SOURCE_IN_STREAM_ORDER);
}

/* What lies behind a logical endpoint has no address here, like the contents of an array. */
static void record_fabric_copies(struct call *call)
{
    const struct fabric_copy *copy = pointer_argument(call, DESCRIPTION);

    for (size_t i = 0; i < argument(call, COUNT); i++, copy++) {
        struct call member = sequel_of(call, &encode_copy);

        set_argument(&member, copy->target.type == FABRIC_POINTER ? TARGET : TARGET_ARRAY,
                     copy->target.address);
        set_argument(&member, copy->source.type == FABRIC_POINTER ? SOURCE : SOURCE_ARRAY,
                     copy->source.address);
        set_argument(&member, BYTES, copy->size);
        record_member(&member, i, SOURCE_IN_STREAM_ORDER);
    }
}

/* A discard leaves the contents undefined, so it counts as a write. */
static void record_discards(struct call *call)
{
    const uint64_t *targets = pointer_argument(call, TARGETS), *sizes = pointer_argument(call, SIZES);

    for (size_t i = 0; i < argument(call, COUNT); i++) {
        struct call member = sequel_of(call, &encode_memset);

        set_argument(&member, TARGET, targets[i]);
        set_argument(&member, BYTES, sizes[i]);
        record_whole(&member, 0);
    }
}

#if CUDA_VERSION >= 12080
/* With an array on either side, sizes are in elements that only the array knows: that is left out. */
static void record_3d_copies(struct call *call)
{
    const CUDA_MEMCPY3D_BATCH_OP *copy = pointer_argument(call, DESCRIPTION);
    size_t count = has(call, COUNT) ? argument(call, COUNT) : 1, recorded = 0;

    for (size_t i = 0; i < count; i++, copy++) {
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
        struct call member = sequel_of(call, is_linear ? &encode_copy_3d : &encode_opaque_work);

        set_argument(&member, DESCRIPTION, (uintptr_t)&description);
        if (is_linear)
            record_member(&member, recorded++, (enum source_order)copy->srcAccessOrder);
        else
            record_whole(&member, 0);
    }
}
#else
static void record_3d_copies(struct call *call)
{
    struct call whole = sequel_of(call, &encode_opaque_work);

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
        bool signals = (int)type == MEMORY_OPERATION_REDUCTION; /* whose result is not known */
        struct call member = sequel_of(call, waits     ? &encode_wait_value
                                             : writes  ? &encode_write_value
                                             : signals ? &encode_signal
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
const struct encoder encode_discard_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_discards};
const struct encoder encode_copy_with_attributes = {TRACE_OP_OTHER, RECORD_FAILURES,
                                                    .follow = record_lone_copy};
const struct encoder encode_fabric_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_fabric_copies};
const struct encoder encode_copy_3d_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_3d_copies};
const struct encoder encode_value_batch = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = record_values};
const struct encoder encode_wait_value = {TRACE_OP_WAIT_VALUE, .enter = write_value};
const struct encoder encode_write_value = {TRACE_OP_WRITE_VALUE, .enter = write_value};
