/* All that the checks have to say about one trace. */
#ifndef ANALYZER_FINDINGS_RESULTS_H
#define ANALYZER_FINDINGS_RESULTS_H

#include "analyzer/findings/finding.h"
#include "analyzer/findings/process_summary.h"

/* Something that was not checked. */
struct gap {
    const char *topic; /* a stable name, such as "lost-events" */
    uint64_t count;
    char *subject;
    bool states_count; /* the count is part of the message */
    /* Unless NULL, part of the run went unchecked, which is no pass, and this says what to do. Never freed.
     */
    const char *advice;
};

struct work_list {
    GArray *sites; /* struct finding_site, head of the chain first */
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

/* The launches that might conflict, and those of them whose every byte is known. */
struct launch_coverage {
    uint64_t contested, understood;
};

struct analysis {
    GPtrArray *findings; /* struct finding *, in order of first occurrence */
    GPtrArray *gaps;     /* struct gap * */
    struct launch_coverage launches;
    bool used_cuda;                  /* some call got as far as a context, or was an error */
    struct post_mortem *post_mortem; /* NULL after a clean exit, or if the trace ends early */
    struct process_summary *summary; /* NULL once a job has taken it */
    GPtrArray *diagrams;             /* NULL, or one for each finding: see analyzer/diagram */
};

void gap_free(void *gap);
void analysis_free(struct analysis *analysis);

#endif
