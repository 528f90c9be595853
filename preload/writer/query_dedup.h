/* Tells the queries that add nothing to the trace, so that a polling loop does not fill the ring. */
#ifndef PRELOAD_WRITER_QUERY_DEDUP_H
#define PRELOAD_WRITER_QUERY_DEDUP_H

#include "preload/util/cache.h"
#include "trace/calls.h"

/* One thread's. */
struct query_dedup {
    struct cache answers; /* when each was last given */
    uint64_t era;         /* when the query in progress began */
    uint64_t other_calls;
};

/* Before a query takes its stamp. */
void query_dedup_begin(struct query_dedup *queries);

/* After any other call has taken its stamp, and before the driver sees it. */
void query_dedup_note_other_call(struct query_dedup *queries);

/* `query` has its handles and its result. */
bool query_dedup_is_repeat(struct query_dedup *queries, const struct trace_call *query);

#endif
