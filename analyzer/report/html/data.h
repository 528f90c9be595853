/* What the page's script is given: the JSON report, with pictures and ready-made phrases. */
#ifndef ANALYZER_REPORT_HTML_DATA_H
#define ANALYZER_REPORT_HTML_DATA_H

#include "analyzer/report/report.h"

#include <jansson.h>

json_t *page_data(const struct report *report);

#endif
