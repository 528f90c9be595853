/* Compares the reports on one run, recorded whole and in a ring that keeps only its end. */
#ifndef TESTS_ANALYZER_READ_WRAPPED_H
#define TESTS_ANALYZER_READ_WRAPPED_H

#include <jansson.h>

/* Returns how many it looked for: those of `other` whose first frame has at least this offset. */
size_t assert_has_findings_of(json_t *report, json_t *other, json_int_t first_offset);

#endif
