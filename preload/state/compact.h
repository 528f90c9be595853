/* Compacts the state from before the horizon to what the analyzer still needs. */
#ifndef PRELOAD_STATE_COMPACT_H
#define PRELOAD_STATE_COMPACT_H

#include "preload/ring/recycle.h"

/*
 * Moves the expired calls whose objects live, in order, to the first chunks, and returns how many
 * they fill. To fit them into `room` chunks it forgets objects, and counts those in the header.
 */
size_t compact_state(struct state_chunks state, size_t room, struct trace_header *header);

#endif
