#include "preload/cuda/capture.h"

#include "preload/cuda/driver.h"
#include "preload/util/routine.h"

static int open_captures;

void capture_count_open(int change)
{
    __atomic_add_fetch(&open_captures, change, __ATOMIC_RELAXED);
    routine_interrupt();
}

void capture_note_failure(enum trace_op op, int result)
{
    bool has_ended =
        result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED || result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;

    if (op == TRACE_OP_CAPTURE_BEGIN || (op == TRACE_OP_CAPTURE_END && has_ended))
        capture_count_open(-1);
}

bool capture_is_open(void)
{
    return load_relaxed(&open_captures) > 0;
}

struct capture capture_of_stream(uint64_t stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphEdgeData *edges;
    const CUgraphNode *last;
    size_t count = 0;

    if (likely(!load_relaxed(&open_captures)) || stream <= TRACE_STREAM_LEGACY)
        return (struct capture){0};
    if (!driver_answers(cuStreamGetCaptureInfo_v3, (CUstream)stream, &status, NULL, NULL, &last, &edges,
                        &count) &&
        !driver_answers(cuStreamGetCaptureInfo_v2, (CUstream)stream, &status, NULL, NULL, &last, &count))
        return (struct capture){0};
    return (struct capture){status != CU_STREAM_CAPTURE_STATUS_NONE,
                            status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1 ? *last : NULL};
}

struct capture capture_of(const struct call *call)
{
    enum trace_op op = call->encoder->op;

    if (likely(!load_relaxed(&open_captures)) || !(call->record->flags & TRACE_CALL_ASYNC) ||
        !op_is(op, OP_USES_STREAM) || op == TRACE_OP_STREAM_DESTROY || op == TRACE_OP_CAPTURE_BEGIN)
        return (struct capture){0};

    /* Every payload starts with its stream. */
    struct capture capture =
        capture_of_stream(stream_in_full(call->hook, *(const uint64_t *)payload_of(call)));
    if (!op_is(op, OP_QUEUES_WORK) && op_object(op) != OBJECT_MEMORY)
        capture.node = NULL;
    return capture;
}
