/* What a test runner needs: the findings that fail each test, with that test's own calls in them. */
#ifndef ANALYZER_REPORT_TEST_FAILURES_H
#define ANALYZER_REPORT_TEST_FAILURES_H

#include "analyzer/report/contents.h"

/* Settles `report->test_findings`. After the baseline, and before the report's findings are folded. */
void settle_test_findings(struct report *report);

void report_write_tests(const struct report *report, FILE *out);

#endif
