/* A diagram with names and source lines, as the page's script reads it. */
#ifndef ANALYZER_REPORT_HTML_PICTURE_H
#define ANALYZER_REPORT_HTML_PICTURE_H

#include "analyzer/diagram/diagram.h"
#include "analyzer/report/report.h"

#include <jansson.h>

/* Straight after report_add, for the same analysis. */
void add_pictures(struct report *report, struct symbols *symbols, const struct analysis *analysis);

#endif
