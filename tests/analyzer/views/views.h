/* For the tests of dump, summary and timeline. */
#ifndef TESTS_ANALYZER_VIEWS_VIEWS_H
#define TESTS_ANALYZER_VIEWS_VIEWS_H

#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

/* Asserts that the command succeeded and printed JSON. */
json_t *json_of(struct outcome outcome);

/* `expected` is JSON with single quotes. An object may have more fields than it lists. */
void assert_json(json_t *value, const char *expected);

#endif
