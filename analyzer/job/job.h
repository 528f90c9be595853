/* Judges the processes of a job together, from their summaries alone. */
#ifndef ANALYZER_JOB_JOB_H
#define ANALYZER_JOB_JOB_H

#include "analyzer/findings/process_summary.h"
#include "analyzer/findings/results.h"

struct job;

/* Whose traces the user can be expected to have given. */
enum job_scope {
    SCOPE_JOB,
    SCOPE_MACHINE, /* what one launcher started here */
    SCOPE_PROCESS,
};

enum {
    GRID_COLUMNS = 6
};

/* Ranks that made the same calls. */
struct grid_row {
    char *ranks;
    char *cells[GRID_COLUMNS]; /* NULL where they made none, or it is not known */
    bool is_odd;
};

/* Ranks against the calls of one channel, around the one that a finding is about. */
struct collective_grid {
    char *title;
    uint64_t first, marked; /* numbers of calls */
    GArray *rows;           /* struct grid_row */
};

struct job_finding {
    struct finding *finding;      /* each site says which process it is of */
    GArray *processes;            /* unsigned: those at fault, as places in the order of job_add */
    struct collective_grid *grid; /* or NULL */
};

struct job_verdict {
    GPtrArray *findings; /* struct job_finding */
    GPtrArray *gaps;     /* struct gap */
};

struct job *job_new(enum job_scope scope);
void job_free(struct job *job);

/* Takes the summary. */
void job_add(struct job *job, struct process_summary *summary);
const struct process_summary *job_process(const struct job *job, unsigned process);

/* Once, after the last process. The verdict belongs to the job. */
const struct job_verdict *job_judge(struct job *job);

#endif
