/* The findings of several traces, merged and ready to print. */
#ifndef ANALYZER_REPORT_REPORT_H
#define ANALYZER_REPORT_REPORT_H

#include "analyzer/checks/analysis.h"
#include "analyzer/job/job.h"

#include <stdio.h>

struct report;

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER
};

/* What the user chose, for the writers. */
struct report_options {
    enum severity show; /* the least that is listed for people */
    bool show_given;
    bool fails[RULE_COUNT][SEVERITY_COUNT];
    enum color_choice color;
    const char *source_root; /* may be NULL */
    bool no_source;
    bool whole_stacks;
    bool allow_incomplete;
    GPtrArray *suppressions;   /* struct suppression *; NULL if no file was given */
    struct baseline *baseline; /* may be NULL */
};

struct report *report_new(const struct report_options *options);
void report_free(struct report *report);

typedef struct report owned_report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(owned_report, report_free)

/* Copies what it needs. Findings with one key merge, across traces too. */
void report_add(struct report *report, const struct trace *trace, struct symbols *symbols,
                const struct analysis *analysis);

/* After all traces of the job. `by_site` has, for each site, the symbols of its own trace. */
void report_add_job_finding(struct report *report, const struct job_finding *found,
                            struct symbols *const *by_site);

/* What fails a command besides findings. */
enum problem {
    PROBLEM_UNUSABLE_TRACE,
    PROBLEM_NO_CUDA,
    PROBLEM_PROGRAM_FAILED,
    PROBLEM_INCOMPLETE, /* report_finish adds it */
    PROBLEM_COUNT
};

void report_add_problem(struct report *report, enum problem kind, const char *message);
/* The message of the first of its kind, or NULL. */
const char *report_problem(const struct report *report, enum problem kind);

static inline bool report_has_problem(const struct report *report, enum problem kind)
{
    return report_problem(report, kind);
}

/* For what no one trace shows. Copies it. */
void report_add_gap(struct report *report, const struct gap *from);

/* After the last trace, and before anything below: applies the baseline, and then folds. */
void report_finish(struct report *report);

/* Whether --fail-on selects any finding. */
bool report_fails(const struct report *report);

void report_write_text(const struct report *report, FILE *out);
void report_write_json(const struct report *report, FILE *out);
void report_write_sarif(const struct report *report, FILE *out);
void report_write_junit(const struct report *report, FILE *out);
void report_write_suppressions(const struct report *report, FILE *out);

#endif
