/* Tells the queries that add nothing to the trace, so that a polling loop does not fill the ring. */
#ifndef PRELOAD_POLLS_H
#define PRELOAD_POLLS_H

#include "preload/cache.h"
#include "trace/calls.h"

/* One thread's. */
struct polls {
    uint64_t other_calls;
    uint64_t era;         /* when the query in progress began */
    struct cache answers; /* when each was last given */
};

/* Before a query takes its stamp. */
void polls_begin(struct polls *polls);

/* After any other call has taken its stamp, and before the driver sees it. */
void polls_note_other_call(struct polls *polls);

/* `query` has its handles and its result. */
bool polls_is_repeat(struct polls *polls, const struct trace_call *query);

#endif
