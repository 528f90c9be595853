/* The JSON report as a value, for formats that build on it. */
#ifndef ANALYZER_REPORT_JSON_H
#define ANALYZER_REPORT_JSON_H

#include "analyzer/report/report.h"

#include <jansson.h>

json_t *report_as_json(const struct report *report);

#endif
