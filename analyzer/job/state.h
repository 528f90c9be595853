/* What the job's checks share. */
#ifndef ANALYZER_JOB_STATE_H
#define ANALYZER_JOB_STATE_H

#include "analyzer/base/table.h"
#include "analyzer/job/job.h"

/* A rank of a communicator, and the process that holds it. */
struct member {
    uint32_t rank;
    unsigned process;
    const struct membership *membership; /* NULL if only the launcher's ranks say whose it is */
};

struct communicator {
    uint64_t identity;
    uint32_t size;
    GArray *members;       /* struct member: those with a trace */
    struct table by_rank;  /* to a place in `members`, from 1 */
    bool has_job_ranks;    /* each member is a process of its own, with a rank from the launcher */
    bool is_claimed_twice; /* two processes hold one rank, so nothing about it can be trusted */
};

struct job {
    enum job_scope scope;
    GPtrArray *processes;     /* struct process_summary */
    GPtrArray *communicators; /* as they came */
    struct table communicators_by_identity;
    struct table channels;  /* by channel_key: see channels.h */
    GHashTable *left_early; /* the processes that a finding names for that */
    struct job_verdict verdict;
    uint64_t finding_counts[RULE_COUNT], omitted_findings;
};

static inline const struct process_summary *job_process_at(const struct job *job, unsigned process)
{
    return job->processes->pdata[process];
}

static inline const struct process_summary *process_of(const struct job *job, const struct member *member)
{
    return job_process_at(job, member->process);
}

static inline struct communicator *communicator_of(const struct job *job, struct channel_id channel)
{
    return table_get(&job->communicators_by_identity, channel.communicator);
}

/* NULL if no trace holds that rank. */
static inline const struct member *member_at(const struct communicator *communicator, uint32_t rank)
{
    unsigned place = GPOINTER_TO_UINT(table_get(&communicator->by_rank, rank));

    return place ? &g_array_index(communicator->members, struct member, place - 1) : NULL;
}

/* It has left the communicator of its own accord, and will make no more calls on it. */
static inline bool has_left(const struct job *job, const struct member *member)
{
    const struct membership *membership = member->membership;

    if (membership && (membership->is_aborted || membership->is_destroyed))
        return !membership->is_aborted;
    return process_of(job, member)->state == PROCESS_EXITED;
}

#endif
