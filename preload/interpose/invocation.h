/* What happens around a hooked call, in the way that serves every call. */
#ifndef PRELOAD_INTERPOSE_INVOCATION_H
#define PRELOAD_INTERPOSE_INVOCATION_H

#include "preload/cuda/call.h"
#include "preload/interpose/thunks.h"

enum {
    FEW_ARGUMENTS = 8
};

/* Any hooked function: integers travel the same way whether or not a prototype lists them. */
typedef int entry_point(uint64_t, ...);

/* Not inlined, so that shortcuts do not pay for their frames. */
__attribute__((noinline)) struct thunk_outcome invoke(const struct thunk_frame *frame,
                                                      const struct binding *binding);

/* These take over from a shortcut that has met something unusual, before the real call or after it. */
__attribute__((noinline)) int invoke_repeat(const struct thunk_frame *frame, const struct binding *binding,
                                            struct repeat repeat);
SELDOM void finish_repeat(const struct thunk_frame *frame, const struct binding *binding,
                          struct repeat repeat, int result);
SELDOM void finish_runtime_call(const struct thunk_frame *frame, const struct binding *binding, int result);
SELDOM void finish_unrecorded_call(const struct thunk_frame *frame, const struct binding *binding,
                                   int result);

#endif
