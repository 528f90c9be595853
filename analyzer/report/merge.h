/* Takes a trace's findings into a report, where those with one key become one. */
#ifndef ANALYZER_REPORT_MERGE_H
#define ANALYZER_REPORT_MERGE_H

#include "analyzer/report/contents.h"

/* They are of the trace that was added last. Gives, for each, the report's finding that it is part of,
 * or NULL if its test provokes it on purpose. */
GPtrArray *merge_findings(struct report *report, struct symbols *symbols, const GPtrArray *findings);

/* The same for a finding whose sites are in several traces. */
struct reported_finding *merge_job_finding(struct report *report, const struct job_finding *found,
                                           struct symbols *const *by_site);

void free_reported_finding(void *value);

#endif
