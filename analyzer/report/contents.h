/* What a report holds, for the writers. Its strings are valid UTF-8, and outlive the traces. */
#ifndef ANALYZER_REPORT_CONTENTS_H
#define ANALYZER_REPORT_CONTENTS_H

#include "analyzer/report/report.h"
#include "analyzer/report/source_lines.h"

/* The sites that tell one finding from another; later ones only explain it. */
enum {
    TELLING_SITES = 2
};

struct reported_site {
    const char *key; /* one address for one call or kernel from one place */
    const char *role;
    const char *call;
    const char *kernel;           /* NULL unless a known kernel was launched */
    const char *stream_first_use; /* "train.py:42", or NULL */
    const char *operator_name;    /* "aten::linear", or NULL */
    const char *detail, *place;
    const char *thread_name, *stream_name; /* the program's, or NULL */
    GPtrArray *ranges;                     /* strings: the NVTX ranges around it, outermost first */
    uint32_t thread;
    uint32_t stack_id; /* in its own trace */
    uint64_t count;    /* 0 outside lists of queued work */
    GArray *stack;     /* struct frame; functions are without their signatures */
};

struct reported_finding {
    enum rule_id rule;
    enum severity severity;
    uint64_t count;
    const char *message, *why, *fix, *evidence;
    GPtrArray *sites; /* struct reported_site * */
    const char *memory;
    struct reported_site *allocation; /* may be NULL */
    GPtrArray *traces;                /* struct reported_trace *: those that have it */
    const char *fingerprint;
    const struct suppression *suppression; /* the first that matches, or NULL */
    bool is_known;                         /* from the baseline */
    struct json_t *picture;                /* NULL unless diagrams were collected */
    struct json_t *grid;                   /* a job's picture, or NULL */
    bool lacks_python_frames;              /* so it cannot be told from another bug with the same calls */
    bool is_ambiguous;                     /* it would print like another, so it shows whole stacks */

    const char *test, *other_test;   /* of the guilty call, and of the second if it differs; may be NULL */
    GHashTable *tests;               /* the names of all that have it */
    struct reported_finding *merged; /* in `test_findings`: the report's finding that it is part of */

    /* The first three are as in struct finding. */
    const struct reported_finding *follows;
    bool is_later_race, is_harmless;
    GPtrArray *folded;   /* struct reported_finding *: those shown under it, which it owns */
    GPtrArray *affected; /* struct reported_site *: the first of their sites that it lacks itself */
};

struct reported_gap {
    const char *topic, *message;
    const char *subject; /* the message without its count */
    uint64_t count;
    size_t trace_count;
    const char *advice; /* NULL unless it makes the check incomplete */
};

struct reported_runtime {
    const char *path;
    uint32_t version;
    bool is_exact;  /* otherwise the version is the least that it can be */
    bool is_static; /* linked into the module at `path` */
};

struct reported_work {
    GPtrArray *sites; /* struct reported_site * */
    uint64_t omitted;
};

struct reported_call {
    struct reported_site *site;
    bool is_polling, is_wait;
    double seconds;
    struct reported_work awaited;
};

struct reported_trace {
    const char *path, *program, *host;
    uint32_t pid;
    bool has_rank;
    uint32_t rank;
    uint64_t events, lost;
    bool stopped, damaged;
    enum process_state state;
    int signal;            /* 0 if none is known */
    int exit_status;       /* -1 if none is known */
    GPtrArray *open_calls; /* struct reported_call * */
    uint64_t omitted_calls;
    struct reported_work unfinished;
    uint32_t driver_version; /* 0 if unknown */
    GArray *runtimes;        /* struct reported_runtime */
};

struct reported_problem {
    enum problem kind;
    const char *message;
};

extern const char *const problem_names[PROBLEM_COUNT];

struct report {
    struct report_options options;
    GStringChunk *strings;
    GPtrArray *findings;         /* struct reported_finding *, worst first, then as they came */
    guint job_finding_count;     /* until they are sorted, those about a whole job come first */
    GPtrArray *added;            /* for each finding of the last trace, the one that it became, or NULL */
    GHashTable *findings_by_key; /* finding_key -> the same */
    GHashTable *test_findings;   /* a test's name -> GPtrArray of its own copies of those that may fail it */
    GPtrArray *gaps;             /* struct reported_gap * */
    GPtrArray *traces;           /* struct reported_trace * */
    struct launch_coverage launches; /* of all traces */
    GPtrArray *hints;                /* strings */
    GPtrArray *problems;             /* struct reported_problem * */
    GPtrArray *suppressed;           /* struct reported_finding *, no longer among the findings */
    GPtrArray *unused;               /* struct suppression *: those that have matched nothing so far */
    size_t gone;                     /* how many of the baseline's findings were not seen */
    struct source_tree *tree;
    struct source_lines *sources; /* NULL if none are to be quoted */
};

/* The innermost frame of the user's own code, or NULL. */
static inline const struct frame *own_frame(const GArray *stack)
{
    for (size_t i = 0; i < stack->len; i++)
        if (!g_array_index(stack, struct frame, i).is_library)
            return &g_array_index(stack, struct frame, i);
    return NULL;
}

static inline bool finding_fails(const struct report *report, const struct reported_finding *finding)
{
    return !finding->is_known && !finding->suppression &&
           report->options.fails[finding->rule][finding->severity];
}

static inline bool finding_is_listed(const struct report *report, const struct reported_finding *finding)
{
    return !finding->is_known && finding->severity >= report->options.show;
}

static inline bool finding_matters(const struct report *report, const struct reported_finding *finding)
{
    return finding_is_listed(report, finding) || finding_fails(report, finding);
}

/* Its oldest calls may be lost, but memory that it never frees is known to be a leak. */
static inline bool has_whole_ending(const struct reported_trace *trace)
{
    return trace->state == PROCESS_EXITED && !trace->stopped && !trace->damaged;
}

static inline bool trace_is_complete(const struct reported_trace *trace)
{
    return has_whole_ending(trace) && !trace->lost;
}

/* "13.0" for 13000, for g_free(). */
static inline char *cuda_version_text(uint32_t version)
{
    return g_strdup_printf("%u.%u", version / 1000, version % 1000 / 10);
}

#endif
