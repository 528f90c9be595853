/* tests/fixtures/known_bugs.c, as one commit after another builds it. */
#ifndef TESTS_ANALYZER_REPORT_KNOWN_BUGS_H
#define TESTS_ANALYZER_REPORT_KNOWN_BUGS_H

/* Builds a copy in a new folder, with compiler options that spaces separate, and records it. */
char *trace_of_known_bugs(const char *options);

#endif
