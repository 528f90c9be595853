/* From a call as stored to a call as used. */
#ifndef ANALYZER_READ_CALL_H
#define ANALYZER_READ_CALL_H

#include "analyzer/read/trace.h"

enum payload {
    PAYLOAD_NONE,
    PAYLOAD_HANDLES,
    PAYLOAD_MEMORY,
    PAYLOAD_COPY,
    PAYLOAD_LAUNCH,
    PAYLOAD_GRAPH_PART,
    PAYLOAD_MEASURED,
};

/* Which member of struct call an operation fills. */
enum payload op_payload(enum trace_op op);

size_t payload_size(enum trace_op op);

/* It has a place in its stream, but is no kernel, copy, memset or allocation. */
static inline bool op_takes_turn(enum trace_op op)
{
    return op == TRACE_OP_EVENT_RECORD || op == TRACE_OP_STREAM_WAIT || op == TRACE_OP_GRAPH_LAUNCH ||
           (op >= TRACE_OP_STREAM_PASS && op <= TRACE_OP_HOST_FUNCTION) || op == TRACE_OP_WAIT_VALUE ||
           op == TRACE_OP_WRITE_VALUE;
}

/* `record` is a whole TRACE_CALL record. */
bool call_is_sound(const struct trace_record *record);

/* What a graph node does. False if the record inside `node` is damaged. */
bool call_decode_action(const struct call *node, struct call *action);

/* `record` is sound. */
void call_decode(const struct trace_record *record, struct call *call);

/* The bytes that a trace_times holds for a call. */
static inline unsigned char *call_times(struct trace_call *call)
{
    G_STATIC_ASSERT(offsetof(struct trace_call, span) - offsetof(struct trace_call, time) ==
                    TRACE_TIMES_PLANES);
    return (unsigned char *)call + offsetof(struct trace_call, time);
}

#endif
