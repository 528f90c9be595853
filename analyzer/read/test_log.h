/* Which test ran when, from the log that a test runner keeps beside the traces. Nothing in it is trusted. */
#ifndef ANALYZER_READ_TEST_LOG_H
#define ANALYZER_READ_TEST_LOG_H

#include <stdbool.h>
#include <stdint.h>

struct test {
    char *name;
    char **allowed; /* the kinds and rules that it provokes on purpose; "*" for all */
};

/* NULL if the trace's folder has none. */
struct test_log *test_log_open(const char *trace_path);
void test_log_close(struct test_log *log);

/* The id of the test that ran at a time since the epoch, or 0. */
uint32_t test_log_find(struct test_log *log, uint64_t time);

/* NULL for id 0. Lasts until the log is closed. */
const struct test *test_log_get(struct test_log *log, uint32_t id);

/* Whether the runner has run all that it will. */
bool test_log_has_ended(const struct test_log *log);

#endif
