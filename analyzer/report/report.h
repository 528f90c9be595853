/* The findings of several traces, merged and ready to print. */
#ifndef ANALYZER_REPORT_REPORT_H
#define ANALYZER_REPORT_REPORT_H

#include "analyzer/checks/analysis.h"

#include <stdio.h>

struct report;

struct report *report_new(void);
void report_free(struct report *report);

/* Copies what it needs. Findings with the same rule and source locations merge, across traces too. */
void report_add(struct report *report, const struct trace *trace, struct symbols *symbols,
                const struct analysis *analysis);

/* How many distinct findings have this rule and severity. */
size_t report_count(const struct report *report, enum rule_id rule, enum severity severity);

/* Lists the findings at or above `least`, worst first, and counts the rest. */
void report_write_text(const struct report *report, enum severity least, FILE *out);
void report_write_json(const struct report *report, FILE *out);

#endif
