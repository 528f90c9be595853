/*
 * Protects host memory while queued work uses it, so that CPU accesses show. This knows only the
 * simplest ways in which work completes: a guard that stays too long costs time, and the analyzer judges.
 */
#ifndef PRELOAD_EXACT_GUARDS_GUARDS_H
#define PRELOAD_EXACT_GUARDS_GUARDS_H

#include "preload/cuda/call.h"

/* Once the trace is open, if the settings ask for guards. */
void guards_start(void);

extern bool guards_are_on;

/* Around the real driver call, and the records that follow it. */
void guards_enter(const struct call *call);
void guards_leave(const struct call *call);

/* For each finished record of a call that succeeded. */
void guards_observe(const struct trace_call *record);

#endif
