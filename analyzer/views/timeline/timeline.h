/* Traces as tracks and slices, for `cudatrace timeline`. In the model, a timeline is something else. */
#ifndef ANALYZER_VIEWS_TIMELINE_TIMELINE_H
#define ANALYZER_VIEWS_TIMELINE_TIMELINE_H

#include "analyzer/checks/analysis.h"
#include "analyzer/model/loaded_trace.h"
#include "analyzer/views/amounts.h"

#include <stdio.h>

struct timeline_file;

/* Widens the period to hold the trace's calls. */
void timeline_extend_period(struct period *period, struct trace *trace);

struct timeline_file *timeline_begin(FILE *out, struct period period, unsigned trace_count);

/* `findings` are those whose sites are in this trace. Stops when the output fails. */
void timeline_add(struct timeline_file *file, const struct loaded_trace *loaded, const GPtrArray *findings);

/* Frees it too. */
void timeline_end(struct timeline_file *file);

#endif
