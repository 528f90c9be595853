/* Sizes and times. A trace may hold any number, so sums and products stop at the largest. */
#ifndef ANALYZER_VIEWS_AMOUNTS_H
#define ANALYZER_VIEWS_AMOUNTS_H

#include "analyzer/read/trace.h"

enum {
    NS_PER_US = 1000,
    NS_PER_SECOND = 1000000000
};

static inline uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return a + MIN(b, UINT64_MAX - a);
}

static inline uint64_t capped_product(uint64_t a, uint64_t b)
{
    return a && b > UINT64_MAX / a ? UINT64_MAX : a * b;
}

static inline uint64_t copy_bytes(const struct trace_copy *copy)
{
    return capped_product(capped_product(copy->width, copy->height), copy->depth);
}

static inline uint64_t call_nanoseconds(const struct call *call)
{
    return (uint64_t)call->head.duration * TRACE_DURATION_UNIT_NS;
}

static inline uint64_t call_end_time(const struct call *call)
{
    return capped_sum(call->head.time, call_nanoseconds(call));
}

static inline bool call_is_open(const struct call *call)
{
    return !call->head.span && !(call->head.flags & TRACE_CALL_NO_RESULT);
}

#endif
