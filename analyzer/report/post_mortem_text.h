/* Where the processes stand that have not exited cleanly, for people. */
#ifndef ANALYZER_REPORT_POST_MORTEM_TEXT_H
#define ANALYZER_REPORT_POST_MORTEM_TEXT_H

#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"

/* "is still running", for g_free(); NULL after a clean exit. */
char *describe_ending(const struct reported_trace *trace);

void write_post_mortems(const struct report *report, const struct look *look, FILE *out);

#endif
