/* Steps a model through a trace. */
#ifndef ANALYZER_MODEL_MODEL_H
#define ANALYZER_MODEL_MODEL_H

#include "analyzer/model/objects/state.h"

struct model *model_new(const struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels,
                        struct observer observer);
void model_free(struct model *model);

/* Steps through the whole of the trace that the model was made for. Once for each model. */
void model_run(struct model *model, struct trace *trace);
/* The same in parts, from wherever the trace stands. False once it has ended. */
bool model_advance(struct model *model, struct trace *trace, uint64_t calls);

#endif
