/* One root cause is one finding. Folding comes last, so that setting a finding aside hides no other. */
#ifndef ANALYZER_REPORT_FOLD_H
#define ANALYZER_REPORT_FOLD_H

#include "analyzer/report/contents.h"

void sort_worst_first(GPtrArray *findings);

/* Moves each finding of the list, which is sorted worst first, under the first one with the same cause. */
void fold_findings(const struct report *report, GPtrArray *findings);

/* The findings, each followed by those under it. The new list owns none of them. */
GPtrArray *unfolded_findings(const GPtrArray *findings);

#endif
