/* What a report says of each process: its versions, and how it ended. */
#ifndef ANALYZER_REPORT_TRACES_H
#define ANALYZER_REPORT_TRACES_H

#include "analyzer/report/contents.h"

/* `post_mortem` may be NULL. */
void add_trace(struct report *report, const struct trace *from, struct symbols *symbols,
               const struct post_mortem *post_mortem);
void free_trace(void *value);

#endif
