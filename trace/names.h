/* What the program calls its threads, streams and ranges. Names are any bytes but NUL. */
#ifndef TRACE_NAMES_H
#define TRACE_NAMES_H

#include "trace/calls.h"
#include "trace/definitions.h"

enum trace_name_kind {
    TRACE_NAME_THREAD = 1,
    TRACE_NAME_STREAM,
};

/*
 * Holds for the calls after stamp `since`, until the thread ends or the handle is a new stream's.
 * A thread's first name holds from its start.
 */
struct trace_name {
    struct trace_definition head;
    uint64_t since;
    uint64_t object; /* a thread id or a stream handle */
    uint32_t kind;
    uint32_t reserved;
    char text[]; /* empty: it has no name any more */
};

/*
 * A call with TRACE_CALL_IN_RANGES ends with its ranges: their names, outermost first and each with a NUL,
 * then zeros, and in the last byte the size of all that in words. No wrap can part the two.
 */
static inline size_t trace_ranges_size(size_t name_bytes)
{
    return trace_padded(name_bytes + 1);
}

/* How many bytes at the end of a call name its ranges. `record` holds at least a trace_call. */
static inline size_t call_ranges_size(const struct trace_record *record)
{
    if (!(((const struct trace_call *)record)->flags & TRACE_CALL_IN_RANGES))
        return 0;
    return (size_t)((const uint8_t *)record)[trace_record_size(record) - 1] * 8;
}

#endif
