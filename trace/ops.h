/* The operations of trace/ops.def, and what recorder and analyzer ask about them. */
#ifndef TRACE_OPS_H
#define TRACE_OPS_H

#include <stdbool.h>
#include <stdint.h>

enum trace_op {
#define OP(name, payload, object, flags) TRACE_OP_##name,
#include "trace/ops.def"
#undef OP
    TRACE_OP_COUNT
};

_Static_assert(TRACE_OP_LAUNCH == 35 && TRACE_OP_HOST_FUNCTION_END == 61,
               "released traces use these numbers");

/* The structure that follows a trace_call: trace_handles for PAYLOAD_HANDLES, and so on. */
enum payload {
    PAYLOAD_NONE,
    PAYLOAD_HANDLES,
    PAYLOAD_MEMORY,
    PAYLOAD_COPY,
    PAYLOAD_LAUNCH,
    PAYLOAD_GRAPH_PART,
    PAYLOAD_MEASURED,
    PAYLOAD_COLLECTIVE,
};

/* What an operation is about. */
enum op_object {
    OBJECT_NONE,
    OBJECT_THREAD,
    OBJECT_DEVICE,
    OBJECT_PRIMARY_CONTEXT,
    OBJECT_CONTEXT,
    OBJECT_GREEN_CONTEXT,
    OBJECT_PEER,
    OBJECT_STREAM,
    OBJECT_EVENT,
    OBJECT_MODULE,
    OBJECT_MEMORY,
    OBJECT_MAPPING,
    OBJECT_VALUE,
    OBJECT_HOST_FUNCTION,
    OBJECT_NODE,
    OBJECT_GRAPH,
    OBJECT_TENSOR,
    OBJECT_PROCESS,
};

enum op_flag {
    OP_USES_STREAM = 1 << 0,      /* its payload starts with one, if the call has TRACE_CALL_ASYNC */
    OP_USES_EVENT = 1 << 1,       /* one that exists already */
    OP_QUEUES_WORK = 1 << 2,      /* touches memory; on the default stream if the call names none */
    OP_TAKES_TURN = 1 << 3,       /* has a place in its stream, but no accesses of its own */
    OP_ORDERS = 1 << 4,           /* is there to order work, or to tell of its end */
    OP_SYNCHRONIZES = 1 << 5,     /* blocks the thread until work is done */
    OP_QUERIES = 1 << 6,          /* asks whether work is done, and never blocks */
    OP_CREATES = 1 << 7,          /* its object, when the call returns */
    OP_CHANGES = 1 << 8,          /* its object, for good */
    OP_ENDS = 1 << 9,             /* its object, when the call begins */
    OP_RECORDERS_OWN = 1 << 10,   /* no call of the program */
    OP_DESCRIBES_GRAPH = 1 << 11, /* may be written under the name of the call before it */
};

struct op_row {
    uint8_t payload, object;
    uint16_t flags;
};

/* A number from a newer recorder has no properties. */
static inline struct op_row op_row(enum trace_op op)
{
    static const struct op_row rows[UINT8_MAX + 1] = {
#define OP(name, payload, object, flags) {PAYLOAD_##payload, OBJECT_##object, flags},
#include "trace/ops.def"
#undef OP
    };

    return rows[(uint8_t)op];
}

static inline enum payload op_payload(enum trace_op op)
{
    return op_row(op).payload;
}

static inline enum op_object op_object(enum trace_op op)
{
    return op_row(op).object;
}

/* Whether it has any of these op_flag values. */
static inline bool op_is(enum trace_op op, unsigned flags)
{
    return op_row(op).flags & flags;
}

static inline bool op_is_known(enum trace_op op)
{
    return op < TRACE_OP_COUNT;
}

static inline bool op_may_end_context(enum trace_op op)
{
    return op_is(op, OP_ENDS) && (op_object(op) == OBJECT_CONTEXT || op_object(op) == OBJECT_PRIMARY_CONTEXT);
}

#endif
