/* What the views ask of calls and streams. */
#ifndef ANALYZER_VIEWS_RECORDS_H
#define ANALYZER_VIEWS_RECORDS_H

#include "analyzer/model/objects/objects.h"

#include <cuda.h>

static inline bool call_is_open(const struct call *call)
{
    return !call->head.span && !(call->head.flags & TRACE_CALL_NO_RESULT);
}

/* "Not ready" is an answer, and the program never hears of a failure that its runtime handles. */
static inline bool call_has_failed(const struct call *call)
{
    return call->head.result && call->head.result != CUDA_ERROR_NOT_READY &&
           !(call->head.flags & TRACE_CALL_HANDLED);
}

/*
 * The recorder also writes records of its own, and describes a graph under the name of the call before.
 * Takes every record in order, with a table that is empty at first.
 */
bool is_call_of_program(GHashTable *last_calls, const struct call *call);

/* Tells streams apart, default ones too. `thread` made a call on it. */
static inline uint64_t stream_key(const struct stream_label *stream, uint32_t thread)
{
    if (stream->number)
        return stream->number;
    return (uint64_t)stream->context->number << 32 | (stream->kind == STREAM_PER_THREAD ? thread : 0);
}

#endif
