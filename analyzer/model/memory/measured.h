/* A launch's measured ranges, divided among the allocations that they lie in. */
#ifndef ANALYZER_MODEL_MEMORY_MEASURED_H
#define ANALYZER_MODEL_MEMORY_MEASURED_H

#include "analyzer/model/objects/state.h"
#include "analyzer/read/measurements.h"

/* Adds those that the launch touched. */
void list_measured_regions(struct model *model, const struct trace_measurement *measurement,
                           GPtrArray *regions);

/* Adds to the operation's accesses. `inferred` is NULL if the kernel's code was not read. */
void add_measured_accesses(struct model *model, struct operation *operation,
                           const struct footprint *inferred);

/* Whether it is complete, and the kernel's code, if that was read, agrees. */
bool measurement_tells_all(const struct trace_measurement *measurement, const struct footprint *footprint);

#endif
