/* Words for the findings that suppressions and a baseline keep from failing. Results are for g_free(). */
#ifndef ANALYZER_REPORT_SUPPRESSION_MESSAGES_H
#define ANALYZER_REPORT_SUPPRESSION_MESSAGES_H

#include "analyzer/report/suppressions.h"

size_t count_known(const struct report *report);

/* "2 suppressed; 3 known from the baseline, 1 gone"; NULL without suppressions or a baseline. */
char *describe_set_aside(const struct report *report);

/* "suppressed by FILE:LINE: TEXT", "known from the baseline", or NULL. */
char *describe_suppression(const struct reported_finding *finding);

/* "unused suppression FILE:LINE: TEXT". */
char *describe_unused(const struct suppression *suppression);

#endif
