/* What the cudatrace command says of the program that a test has built so far. */
#ifndef TESTS_ANALYZER_JUDGE_H
#define TESTS_ANALYZER_JUDGE_H

#include "tests/analyzer/cuda_calls.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

#include <jansson.h>

#define CLEAN            ""
#define RACE             "error unsynchronized-kernel/stream-race"
#define LIKELY_RACE      "warning unsynchronized-kernel/stream-race"
#define HIDDEN_RACE      "note unsynchronized-kernel/stream-race"
#define UNDECIDED        "note unsynchronized-kernel/undecided-conflict"
#define THREADS_RACE     "error cross-thread/stream-race"
#define EARLY_READ       "error host-access/host-read"
#define UNDECIDED_ACCESS "note host-access/undecided-conflict"
#define EARLY_WRITE      "error host-access/host-write"

/* Runs it in a scratch folder, with the stand-in driver and the probes' kernel at hand. */
struct outcome run_cudatrace(const char *const *arguments);
#define cudatrace(...) run_cudatrace(STRINGS(__VA_ARGS__))
/* `nvdisasm` is the variable that chooses one. */
struct outcome run_cudatrace_with(const char *nvdisasm, const char *const *arguments);

/* The absolute path of tests/traces/NAME.ctrace. */
char *recorded_trace(const char *name);

json_t *report_on_trace(const char *path);
json_t *report_on_program(void);

/* The path of a packed copy. `option` may be NULL. */
char *packed_copy(const char *trace, const char *option);
/* A packed copy has the same calls and findings. */
void assert_packs_without_loss(const char *trace);

/* The path of a new file, alone in its folder. */
char *file_holding(const char *name, const char *contents);
char *contents_of(const char *path);

/* Follows a path such as "findings/0/rule"; NULL if there is no such value. */
json_t *json_at(json_t *value, const char *path);
/* These assert that the value is there. */
const char *text_at(json_t *value, const char *path);
json_int_t number_at(json_t *value, const char *path);

/* "SEVERITY KIND/RULE", then " xCOUNT" if it repeats; sorted, and joined by "; ". */
char *findings_in(json_t *report, bool of_lost_overlap);
char *findings_without_notes(json_t *report);
/* 0 if the report does not list the topic as not checked. */
json_int_t unchecked_count(const char *topic);

/* Leaves out lost-overlap notes, which most tests of order would raise in passing. */
#define assert_findings(expected)     ck_assert_str_eq(findings_in(report_on_program(), false), expected)
#define assert_lost_overlap(expected) ck_assert_str_eq(findings_in(report_on_program(), true), expected)

/* Looks in a field of the gravest finding. */
#define assert_says(field, part)                                                                             \
    do {                                                                                                     \
        const char *said = text_at(report_on_program(), "findings/0/" field);                                \
        assert_contains(said, part);                                                                         \
    } while (0)

#endif
