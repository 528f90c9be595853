/* The findings about ranks that others have long been waiting for. stall.c finds those ranks. */
#ifndef ANALYZER_JOB_STALL_MESSAGES_H
#define ANALYZER_JOB_STALL_MESSAGES_H

#include "analyzer/job/wait_graph.h"

enum cause {
    CAUSE_LATE,       /* it has not made the call */
    CAUSE_OPEN_GROUP, /* it made the call, in a group that it has not ended */
    CAUSE_DIED,       /* it made the call, and died */
    CAUSE_BUSY_GPU,   /* it made the call, behind other work that does not finish */
};

/* A rank that a collective waits for, and that itself waits for no other. */
struct culprit {
    enum cause cause;
    unsigned collective; /* a node */
    struct member member;
    uint64_t state; /* equal for those that stand at the same place */
    const struct site *site;
};

struct stalls {
    struct job *job;
    struct wait_graph *graph;
    unsigned *waiters; /* by node: a thread's node, from 1, that has long been waiting for it */
    unsigned *is_held; /* by node: it waits for some rank's arrival */
    GArray *culprits;
    GHashTable *blamed; /* processes, from 1 */
};

/* The culprits share their collective and their cause, and are sorted by state. */
void report_culprits(const struct stalls *stalls, const struct culprit *culprits, unsigned count);

/* For a collective that only ranks without a trace have yet to join. */
void report_unseen(const struct stalls *stalls, unsigned collective);

#endif
