/* What happens around a hooked call, in the way that serves every call. */
#ifndef PRELOAD_INTERPOSE_INVOCATION_H
#define PRELOAD_INTERPOSE_INVOCATION_H

#include "preload/cuda/call.h"
#include "preload/interpose/thunks.h"

enum {
    FEW_ARGUMENTS = 8
};

/* Not inlined, so that shortcuts do not pay for their frames. */
__attribute__((noinline)) struct thunk_outcome invoke(const struct thunk_frame *frame,
                                                      const struct binding *binding);

/* These take over from a shortcut that has met something unusual: before the real call, or after it with its
 * result. */
__attribute__((noinline)) struct thunk_outcome
invoke_repeat(const struct thunk_frame *frame, const struct binding *binding, struct trace_call *record);
SELDOM int finish_repeat(const struct thunk_frame *frame, const struct binding *binding,
                         struct trace_call *record, int result);
SELDOM int finish_call(const struct thunk_frame *frame, const struct binding *binding, int result);

#endif
