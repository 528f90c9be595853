/* What exact mode measured, by launch. It comes later in the trace than the launch, so it is read first. */
#ifndef ANALYZER_READ_MEASUREMENTS_H
#define ANALYZER_READ_MEASUREMENTS_H

#include "analyzer/base/access.h"
#include "analyzer/read/trace.h"

struct measurements;

/* Reads the whole trace. NULL, which the functions below accept, if no kernel can have been measured. */
struct measurements *measurements_collect(struct trace *trace);
void measurements_free(struct measurements *measurements);

/* `launch` is an entry stamp; `node` is 0 outside graphs. NULL if it was not measured. */
const struct trace_measurement *measurement_of(const struct measurements *measurements, uint64_t launch,
                                               uint64_t node);

bool measurement_is_sound(const struct trace_measurement *measurement);

/* `range` is from a sound measurement. */
struct access measured_access(const struct trace_range *range);

static inline bool measurement_is_complete(const struct trace_measurement *measurement)
{
    return measurement && !(measurement->flags & TRACE_MEASUREMENT_PARTIAL);
}

#endif
