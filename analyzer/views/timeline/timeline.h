/* A trace as tracks and slices, for `cudatrace timeline`. In the model, a timeline is something else. */
#ifndef ANALYZER_VIEWS_TIMELINE_TIMELINE_H
#define ANALYZER_VIEWS_TIMELINE_TIMELINE_H

#include "analyzer/checks/analysis.h"
#include "analyzer/model/loaded_trace.h"

#include <stdio.h>

/* `analysis` is that of the trace. Stops when the output fails. */
void write_timeline(const struct loaded_trace *loaded, const struct analysis *analysis, FILE *out);

#endif
