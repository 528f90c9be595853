/* Decides which calls from before the horizon the analyzer still needs. */
#ifndef PRELOAD_RING_SURVIVORS_H
#define PRELOAD_RING_SURVIVORS_H

#include "trace/calls.h"

#include <stdbool.h>

/* Whether calls of this operation belong in the state lane. */
bool op_changes_state(enum trace_op op);

/*
 * Drops the calls whose object has ended or was replaced, and moves the rest, in order, to the
 * front of `chunks`. Returns how many chunks they fill.
 */
size_t keep_survivors(struct trace_chunk **chunks, size_t count);

#endif
