/* Protects host memory while queued work uses it, so that CPU accesses show. The analyzer judges them. */
#ifndef PRELOAD_EXACT_GUARDS_GUARDS_H
#define PRELOAD_EXACT_GUARDS_GUARDS_H

#include "preload/cuda/call.h"
#include "preload/util/settings.h"

/* Once the trace is open, if the settings ask for guards. */
void guards_start(void);

extern enum guard_level guards_level;

static inline bool guards_follow(const struct call *call)
{
    enum guard_level level = load_acquire(&guards_level);

    return level == GUARD_ALL || (level == GUARD_COPIES && call->encoder->op != TRACE_OP_LAUNCH);
}

/* Around the real driver call, and the records that follow it. */
void guards_enter(const struct call *call);
void guards_leave(const struct call *call);

/* For each finished record of a call that succeeded. */
void guards_observe(const struct trace_call *record);

#endif
