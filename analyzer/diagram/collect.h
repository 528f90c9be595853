/* A second pass over a trace, for its findings' diagrams. Memory grows with the findings, not the calls. */
#ifndef ANALYZER_DIAGRAM_COLLECT_H
#define ANALYZER_DIAGRAM_COLLECT_H

#include "analyzer/checks/analysis.h"
#include "analyzer/model/loaded_trace.h"

/* Fills in the `diagrams` of what analyze() gave for the same trace. */
void collect_diagrams(struct loaded_trace *loaded, struct analysis *analysis);

#endif
