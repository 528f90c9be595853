/* Pairs a report's findings with its baseline's, one to one. */
#ifndef ANALYZER_REPORT_BASELINE_MATCH_H
#define ANALYZER_REPORT_BASELINE_MATCH_H

#include "analyzer/report/contents.h"

/* Marks the findings that are known, suppressed ones too, and counts those that are gone. */
void compare_with_baseline(struct report *report);

#endif
