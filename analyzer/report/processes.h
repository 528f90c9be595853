/* Which processes made a finding. */
#ifndef ANALYZER_REPORT_PROCESSES_H
#define ANALYZER_REPORT_PROCESSES_H

#include "analyzer/report/contents.h"

/* Both are sorted and without repeats: uint32_t, and the report's strings. */
GArray *finding_ranks(const struct reported_finding *finding);
GPtrArray *finding_hosts(const struct reported_finding *finding);

/* "ranks 0-3 on a, b", for g_free(). NULL if the report is about one process that has no rank. */
char *describe_processes(const struct report *report, const struct reported_finding *finding);

/* "app, pid 4711", "app, rank 3 on b, pid 4711"; for g_free(). */
char *describe_process(const struct reported_trace *trace);

/* "app, ranks 0-3" for several; for g_free(). */
char *describe_group(const GPtrArray *traces);

/*
 * Lists of traces, in the order of their first ones. Ranks of one program are together if `key_of`, whose
 * result is freed, gives the same for them. Any other process is alone.
 */
GPtrArray *group_ranks(const GPtrArray *traces, char *(*key_of)(const struct reported_trace *));

#endif
