/* Judges one trace. */
#ifndef ANALYZER_CHECKS_ANALYSIS_H
#define ANALYZER_CHECKS_ANALYSIS_H

#include "analyzer/findings/rules.h"
#include "analyzer/kernel/reader.h"
#include "analyzer/symbols/symbols.h"

struct finding_site {
    const char *role; /* one short word: "write", "read", "call", "freed", "cause" */
    struct site site;
    char *detail;   /* "argument 1", or NULL */
    char *place;    /* "stream 2 (non-blocking)", "context 1 on device 0", or NULL */
    uint64_t count; /* in a list of queued work: how much of it is from this line; else 0 */
};

/* Where a fix goes. "Guilty" and "other" are a finding's first two sites. */
enum remedy_kind {
    REMEDY_NONE,
    REMEDY_EVENT,        /* record after the other; the guilty one's stream waits for that */
    REMEDY_HAND_OVER,    /* the other's thread waits for it, and only then lets the guilty one's go on */
    REMEDY_WAIT,         /* the guilty one's thread waits for the other */
    REMEDY_DEPENDENCY,   /* an edge in their graph */
    REMEDY_SIGNAL,       /* the last site's thread signals, and the guilty one's waits for that */
    REMEDY_BEFORE,       /* a call before the guilty one */
    REMEDY_THREAD_START, /* a call before all others of its thread */
    REMEDY_POSTPONE,     /* the call that ended the object moves behind the guilty one */
};

/* One of the choices that a finding's `fix` offers, for drawing. */
struct remedy {
    enum remedy_kind kind;
    const char *steps[2]; /* what to add, in words of the `fix`; never freed */
};

struct finding {
    enum rule_id rule;
    enum severity severity;
    uint64_t count;
    char *message;
    char *why; /* may be NULL */
    char *fix;
    struct remedy remedy;
    const char *evidence; /* "exact", "inferred", "declared", or NULL */
    GArray *sites;        /* struct finding_site; the guilty call first */
    char *memory;         /* "1 KiB on device 0", or NULL */
    struct site allocation;
};

/* Something that was not checked. */
struct gap {
    const char *topic; /* a stable name, such as "lost-events" */
    uint64_t count;
    char *subject;
    bool states_count; /* the count is part of the message */
};

struct work_list {
    GArray *sites; /* struct finding_site, oldest first */
    uint64_t omitted;
};

/* A thread's last call, which has not returned or was told "not ready". */
struct open_call {
    struct finding_site site;
    bool is_polling;
    bool is_wait;      /* a synchronize or query; other calls may be slow for other reasons */
    uint64_t duration; /* in nanoseconds, up to the last evidence of life */
    struct work_list awaited;
};

/* Where a process stood at the end of its trace. */
struct post_mortem {
    GArray *calls; /* struct open_call, longest first */
    uint64_t omitted_calls;
    struct work_list unfinished;
};

struct analysis {
    GPtrArray *findings;             /* struct finding *, in order of first occurrence */
    GPtrArray *gaps;                 /* struct gap * */
    bool used_cuda;                  /* some call got as far as a context, or was an error */
    struct post_mortem *post_mortem; /* NULL after a clean exit, or if the trace ends early */
    GPtrArray *scenes;               /* NULL, or one for each finding: see analyzer/scene */
};

/*
 * The disassembler is slow to start, so the kernels that this many calls need are collected for one run, and
 * then the calls are judged again. After that, kernels are read as they are needed.
 */
enum {
    SCOUTED_CALLS = 100000
};

/* Reads the trace from its start to its end, and its first part again if that calls for kernels to be read.
 */
struct analysis *analyze(struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels);
void analysis_free(struct analysis *analysis);

#endif
