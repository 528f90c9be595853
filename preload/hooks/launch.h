/* A launch of a kernel that the thread has launched before needs no struct call, and in a loop no table. */
#ifndef PRELOAD_HOOKS_LAUNCH_H
#define PRELOAD_HOOKS_LAUNCH_H

#include "preload/cuda/call.h"

/* Writes what record_entry would, for a driver's launch. The thread is busy, and in its routine. */
struct repeat launch_record_repeat(struct hook *hook, const struct thunk_frame *frame);

#endif
