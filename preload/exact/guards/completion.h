/*
 * When guards go. Only the simplest ways in which work completes are followed. In the others, a guard on
 * kernels' memory stays too long, which costs time; one of `run`'s default guards goes too early, so that a
 * correct program never meets it. All of this needs signal_lock.
 */
#ifndef PRELOAD_EXACT_GUARDS_COMPLETION_H
#define PRELOAD_EXACT_GUARDS_COMPLETION_H

#include "preload/exact/guards/pages.h"
#include "trace/calls.h"

/* Of a call that uses a stream. */
struct position position_of(const struct trace_call *record);

/* For each call that succeeded. */
void completion_observe(const struct trace_call *record);

#endif
