/* A second pass over a trace, for the scenes of its findings. Memory follows the findings, not the calls. */
#ifndef ANALYZER_DIAGRAM_COLLECT_H
#define ANALYZER_DIAGRAM_COLLECT_H

#include "analyzer/checks/analysis.h"

/* Fills in the `scenes` of what analyze() gave for the same three. */
void collect_scenes(struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels,
                    struct analysis *analysis);

#endif
