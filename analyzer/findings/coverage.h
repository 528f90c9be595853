/* What a report must own up to not having checked. */
#ifndef ANALYZER_FINDINGS_COVERAGE_H
#define ANALYZER_FINDINGS_COVERAGE_H

#include "analyzer/findings/checker.h"

/* Of struct gap, which it owns. */
GPtrArray *list_gaps(const struct checker *checker);

/* `problem` says why kernels could not be read, or is NULL. */
void add_kernel_problem(GPtrArray *gaps, const char *problem);

#endif
