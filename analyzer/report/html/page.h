/* The report as one web page that needs no other file and no network. */
#ifndef ANALYZER_REPORT_HTML_PAGE_H
#define ANALYZER_REPORT_HTML_PAGE_H

#include "analyzer/report/report.h"

void report_write_html(const struct report *report, FILE *out);

#endif
