/* Records any program against the stand-in driver. */
#ifndef TESTS_SUPPORT_TRACING_H
#define TESTS_SUPPORT_TRACING_H

#include "tests/support/process.h"

/* Asserts that it succeeds silently and leaves one trace, whose path it gives. `outcome` may be NULL. */
char *trace_of_program(const char *const *arguments, struct outcome *outcome);

/* Asserts that it succeeds, and gives its output. */
char *output_of(const char *const *arguments);

#endif
