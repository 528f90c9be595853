/* From a call as stored to a call as used. */
#ifndef ANALYZER_READ_CALL_H
#define ANALYZER_READ_CALL_H

#include "analyzer/read/trace.h"
#include "trace/library.h"

size_t payload_size(enum trace_op op);

static inline bool call_uses_stream(const struct call *call)
{
    enum trace_op op = call->head.record.op;

    return op_is(op, OP_QUEUES_WORK) || (op_is(op, OP_USES_STREAM) && call->head.flags & TRACE_CALL_ASYNC);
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

/*
 * The library call that made a launch; NULL if there is none, or if it is malformed. No buffer of the result
 * is empty or runs past the last address.
 */
const struct trace_library_call *call_library(const struct call *call);

/* Such as "operand B". Takes any number. */
const char *operand_name(unsigned name);

/* The same if the launch is NCCL's. */
static inline const struct trace_library_call *call_collective(const struct call *call)
{
    const struct trace_library_call *library = call_library(call);

    return library && library->flags & TRACE_LIBRARY_CALL_COLLECTIVE ? library : NULL;
}

#endif
