/* What each thread of a rank did last, and what it is waiting for. */
#ifndef ANALYZER_CHECKS_COLLECTIVES_THREADS_H
#define ANALYZER_CHECKS_COLLECTIVES_THREADS_H

#include "analyzer/checks/collectives/batches.h"
#include "analyzer/model/order/awaited.h"

struct thread_state {
    uint32_t id;
    bool calls_nccl;

    struct site last_call;
    uint64_t last_time;

    /* A CUDA call that took long, never returned, or was told "not ready". */
    struct site wait;
    uint64_t wait_start, wait_exit; /* a time, and a stamp that is UINT64_MAX for the latter two */
    uint64_t wait_length;           /* if it was for a collective, and ended */
    bool is_polling;
    struct awaited awaited;

    /* A call of NCCL that has not returned, or that a non-blocking communicator is still carrying out. */
    struct site nccl_call;
    uint64_t nccl_start;
    bool is_in_progress;

    GPtrArray *group;    /* the batches of its open group, or of `nccl_call` */
    GPtrArray *replayed; /* those of its graph launch */
    unsigned next_replayed;
};

struct threads {
    struct table by_id;
    struct thread_state *current; /* the last that was asked for */
    struct thread_state *main;    /* that called NCCL last; or NULL */
    unsigned caller_count;
    uint64_t now; /* the latest time in the trace so far */
    uint64_t last_queued, longest_wait;
};

void threads_init(struct threads *threads);
void threads_clear(struct threads *threads);

struct thread_state *thread_state_of(struct threads *threads, uint32_t id);

/* For every call, before it has any effect. Gives its thread, or NULL if the record is no call. */
struct thread_state *threads_note_call(struct threads *threads, const struct batches *batches,
                                       const struct model *model, const struct step *step);

/* The call of NCCL is over, and with it the batches that got no kernel. */
void thread_leave_nccl(struct thread_state *thread);

#endif
