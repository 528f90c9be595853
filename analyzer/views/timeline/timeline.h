/* A trace as tracks and slices, for `cudatrace timeline`. In the model, a timeline is something else. */
#ifndef ANALYZER_VIEWS_TIMELINE_TIMELINE_H
#define ANALYZER_VIEWS_TIMELINE_TIMELINE_H

#include "analyzer/checks/analysis.h"

#include <stdio.h>

/* `analysis` is that of the trace. Stops when the output fails. */
void write_chart(struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels,
                 const struct analysis *analysis, FILE *out);

#endif
