/* The end of the text report: counts, what ran, and what was not checked. */
#ifndef ANALYZER_REPORT_FOOTER_H
#define ANALYZER_REPORT_FOOTER_H

#include "analyzer/report/lines.h"
#include "analyzer/report/report.h"

void write_footer(const struct report *report, const struct look *look, FILE *out);

#endif
