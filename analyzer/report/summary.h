/* The end of the text report: counts, what ran, and what was not checked. */
#ifndef ANALYZER_REPORT_SUMMARY_H
#define ANALYZER_REPORT_SUMMARY_H

#include "analyzer/report/report.h"

/* Findings below `least` were not listed. */
void write_summary(const struct report *report, enum severity least, FILE *out);

#endif
