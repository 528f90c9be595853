/* What the checks of a whole job need to know of one process. It outlives the trace. */
#ifndef ANALYZER_FINDINGS_PROCESS_SUMMARY_H
#define ANALYZER_FINDINGS_PROCESS_SUMMARY_H

#include "analyzer/base/hash.h"
#include "analyzer/findings/shared_work.h"
#include "analyzer/symbols/symbols.h"

/* What the ranks of a collective, or a send and its receive, must agree on. What does not apply is 0. */
struct collective_arguments {
    uint64_t count;
    int32_t root;
    uint8_t kind, type, reduction;
};

struct collective {
    struct collective_arguments arguments;
    struct site site;
};

/* Names a channel in the same way in every process. A receive is on its sender's channel. */
struct channel_id {
    uint64_t communicator; /* its identity */
    enum trace_channel kind;
    uint32_t sender, receiver;
};

/* One rank's calls on one channel, as far back as its trace goes. */
struct channel_log {
    struct channel_id id;
    uint32_t rank;
    bool receives;
    uint64_t first;    /* the number of calls[0] */
    GArray *calls;     /* struct collective */
    uint64_t finished; /* the highest number that is known to have */
};

enum {
    REMEMBERED_CALLERS = 4
};

/* One rank of one communicator. */
struct membership {
    uint64_t communicator;
    uint32_t rank, size;
    uint32_t callers[REMEMBERED_CALLERS]; /* threads that queued work on it, the latest first; then 0 */
    uint64_t last_time;                   /* of a call that its other ranks have to match */
    bool is_destroyed, is_aborted;
    struct site ended;
};

/* A stretch of an array. */
struct slice {
    uint32_t first, count;
};

struct unfinished_call {
    struct channel_id channel;
    uint64_t sequence;
    uint32_t rank;
    struct collective collective;
};

/* Calls that start and finish together. */
struct unfinished_batch {
    struct slice calls;
    struct slice after;   /* in `links`: the batches that it is queued behind */
    unsigned context;     /* its number, once it is launched; else 0 */
    uint32_t held_in;     /* the thread that must get further to launch it, or 0 */
    bool is_in_group;     /* that the thread has not ended */
    bool has_not_started; /* as its open group or markers show */
    struct site held_by;  /* then, if it is first in line: the other work ahead of it; or no site */
};

/* A thread inside a call, or polling. */
struct blocked_thread {
    struct site site;
    struct slice awaited; /* in `links` */
    uint64_t duration;
    uint64_t time_stuck; /* the part of that in which the GPU made no progress towards it */
    bool is_certain;     /* the call does not return before those batches finish */
    bool calls_nccl;
};

/* Where the process stood when it ended or was read, or when it gave up and aborted a communicator. */
struct standstill {
    uint64_t time;
    bool gave_up;
    bool is_untimed;        /* with no heartbeat, `time` is only that of the last call */
    uint64_t last_activity; /* when it last queued work, or its GPU was seen to advance */
    uint64_t longest_wait;  /* for a collective, among those that ended well */
    GArray *batches, *calls, *threads;
    GArray *links;         /* uint32_t: places in `batches` */
    unsigned caller_count; /* threads that have called NCCL */

    /* Of the thread that called NCCL last, or else of any. */
    struct site last_call;
    uint64_t last_call_time;
    uint64_t last_call_hash; /* equal in processes that stand at the same place */
    bool last_call_is_open;
};

struct process_summary {
    char *path, *host;
    uint32_t pid;
    uint64_t start_time;
    bool has_rank;
    uint32_t rank;
    uint32_t job_size, local_size; /* 0 if the launcher did not say */
    enum process_state state;
    bool lacks_start, lacks_end;     /* of its calls */
    uint64_t unrecorded_collectives; /* kernels with no call, so the numbers of the others may be off */
    uint64_t unmatched_collectives;  /* calls that have no number in common with other ranks */

    GArray *memberships;           /* struct membership */
    GPtrArray *logs;               /* struct channel_log; the job takes them */
    struct standstill *standstill; /* NULL outside a job, or if the trace lacks its end */

    struct shared_work *shared_work; /* NULL if it has no IPC handle */
    uint64_t unchecked_shared_operations;
};

/* With what the trace's header tells. The checks add the rest. */
struct process_summary *process_summary_new(const struct trace *trace);
void process_summary_free(struct process_summary *summary);

struct standstill *standstill_new(void);
void standstill_free(struct standstill *standstill);

static inline uint64_t channel_key(struct channel_id id)
{
    return hash_pair(hash_pair(id.communicator, id.kind), (uint64_t)id.sender << 32 | id.receiver);
}

static inline uint64_t time_between(uint64_t earlier, uint64_t later)
{
    return later - MIN(earlier, later);
}

static inline uint64_t log_last(const struct channel_log *log)
{
    return log->first + log->calls->len - 1;
}

#endif
