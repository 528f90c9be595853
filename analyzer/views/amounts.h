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

/* From the first call that no wrap has touched to the end of the last. */
struct period {
    uint64_t start, end;
    bool has_begun;
};

static inline void period_extend(struct period *period, const struct trace *trace, const struct call *call)
{
    if (call->head.entry <= trace_facts(trace)->header.horizon && call->head.span)
        return;
    period->start = period->has_begun ? MIN(period->start, call->head.time) : call->head.time;
    period->end = MAX(period->end, call_end_time(call));
    period->has_begun = true;
}

#endif
