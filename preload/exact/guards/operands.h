/* The host memory that a recorded copy, memset or launch names. */
#ifndef PRELOAD_EXACT_GUARDS_OPERANDS_H
#define PRELOAD_EXACT_GUARDS_OPERANDS_H

#include "preload/exact/guards/pages.h"
#include "trace/calls.h"

/* Calls `visit` with a guard for each piece, not yet placed on a stream. Needs signal_lock. */
void for_each_operand(const struct trace_call *record, void (*visit)(struct guard guard, void *data),
                      void *data);

/* The same for all that a kernel may find without an argument. */
void for_each_reachable(void (*visit)(struct guard guard, void *data), void *data);

#endif
