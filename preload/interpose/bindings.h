/* Where a thunk leads. Nothing here takes a lock, so it keeps working in a forked child. */
#ifndef PRELOAD_INTERPOSE_BINDINGS_H
#define PRELOAD_INTERPOSE_BINDINGS_H

#include "preload/cuda/call.h"

/* A function that records a call as `hook` and passes it to `target`. */
void *bind_thunk(struct hook *hook, void *target);

/* The thunk that already leads to `target`, or NULL. */
void *find_thunk(const void *target);

#endif
