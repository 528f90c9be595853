/* Owns an open trace and what is slow to learn about it, which all passes over its calls share. */
#ifndef ANALYZER_MODEL_LOADED_TRACE_H
#define ANALYZER_MODEL_LOADED_TRACE_H

#include "analyzer/model/model.h"

struct loaded_trace {
    struct trace *trace;
    struct symbols *symbols;
    struct kernel_reader *kernels;
    struct measurements *measurements; /* NULL until they are collected, and without exact mode */
};

/* Takes the trace. */
struct loaded_trace *loaded_trace_new(struct trace *trace);
void loaded_trace_free(struct loaded_trace *loaded);

/* Costs a pass of its own, so only those who need exact mode's bytes ask. Later passes have them too. */
void loaded_trace_collect_measurements(struct loaded_trace *loaded);

/* Rewinds the trace, and gives a new model to step through it. */
struct model *loaded_trace_begin_pass(const struct loaded_trace *loaded, struct observer observer);

#endif
