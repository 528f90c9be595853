/* Takes the verdict on a whole job into a report. */
#ifndef ANALYZER_CLI_JOB_REPORT_H
#define ANALYZER_CLI_JOB_REPORT_H

#include "analyzer/job/job.h"
#include "analyzer/report/report.h"
#include "analyzer/symbols/binary_cache.h"

/* The report has the job's traces, in the same order. Those that findings name are opened again, for stacks.
 */
void report_on_job(struct report *report, struct job *job, const struct folders *folders,
                   struct binary_cache *binaries);

#endif
