/*
 * Whether two operations that no CUDA guarantee orders are ordered all the same: by a flag in memory, a host
 * function, a kernel that polls, another process, or a call that waits without promising to.
 */
#ifndef ANALYZER_MODEL_ORDER_ADHOC_SYNC_H
#define ANALYZER_MODEL_ORDER_ADHOC_SYNC_H

#include "analyzer/model/objects/state.h"

enum order_verdict {
    UNORDERED,
    MAYBE_ORDERED,
    ORDERED,
};

enum order_cause {
    BY_NOTHING,
    BY_UNKNOWN_CALL,
    BY_POLLED_FLAG,    /* the host may have polled a word that is written after the first */
    BY_HOST_FUNCTION,  /* may hold one back until the other is done */
    BY_POLLING_KERNEL, /* likewise */
    BY_COLLECTIVE,     /* between two GPUs of the process */
    BY_FUNCTION_START, /* a host function behind the first had begun, and may have told the program */
    BY_SIGNAL,         /* a flag or another process was told that one is done */
    BY_GATE,           /* one is behind a wait whose other end the trace does not show */
    BY_ATOMICS,
    BY_UNPROMISED_WAIT,
};

struct order {
    enum order_verdict verdict;
    enum order_cause cause;
    bool is_likely;   /* the trace shows the cause at work, not just its presence */
    bool may_change;  /* with what happens later: ask through an order_query */
    struct site site; /* of the cause; it has no thread if none is known */
};

/* `later` is the newest operation. */
struct order order_of(struct model *model, const struct operation *earlier, const struct operation *later);

/* The same for two accesses, which may both be atomic. */
struct order order_of_conflict(struct model *model, const struct conflict *conflict);

/* Of an operation and what the host does now, such as a free. */
struct order order_before_host(struct model *model, const struct operation *operation);

/* Of a kernel's or copy's access and one by the CPU now. */
struct order order_of_cpu_access(struct model *model, const struct placed_access *placed);

/* Follows an order that may change, beyond the end of its operations. */
struct order_query *order_query_new(struct model *model, const struct conflict *conflict);

/* To be asked on each progress of the model. Once it gives the final order, the query is freed. */
bool order_query_settle(struct model *model, struct order_query *query, bool trace_has_ended,
                        struct order *order);

#endif
