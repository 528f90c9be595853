/* The chunks of calls that have been handed out, and their reuse. Callers serialize. */
#ifndef PRELOAD_RING_RECYCLE_H
#define PRELOAD_RING_RECYCLE_H

#include "trace/calls.h"

#include <stdbool.h>

struct state_chunks {
    struct trace_chunk **chunks;
    size_t count;
    size_t expired; /* so many come first. The rest may have writers, so their calls cannot move. */
};

/* Moves what must outlive the horizon to the first chunks, `room` of them if it can. Returns how many it
 * fills. */
typedef size_t state_compactor(struct state_chunks state, size_t room, struct trace_header *header);

/* Forgets all chunks, such as those of a forked child's parent. */
void recycle_reset(void);

/* Empties a chunk for a writer in `lane`. False without memory. */
bool recycle_open_chunk(struct trace_chunk *chunk, enum trace_lane lane);

/* Its writer has moved on. */
void recycle_close_chunk(struct trace_chunk *chunk);

/* Gives up the oldest calls for their chunk. NULL if live objects leave too little room to go on. */
struct trace_chunk *recycle_oldest(struct trace_header *header, state_compactor *compact);

/* Where compaction has moved the call with this entry stamp, or NULL. */
struct trace_call *recycle_find_moved(uint64_t entry);

#endif
