/*
 * The library calls behind captured launches. A graph is listed long after the capture, and its nodes may be
 * copies with new handles, so a launch is recognized by its kernel, shape and arguments.
 */
#ifndef PRELOAD_LIBRARY_CAPTURED_H
#define PRELOAD_LIBRARY_CAPTURED_H

#include "preload/cuda/code/kernels.h"
#include "preload/library/operands.h"

/* In both, the launch's arguments follow it. */
void captured_remember(const struct kernel *kernel, const struct trace_launch *launch,
                       const struct trace_library_call *call);

/* False if no library call made such a launch, or if calls with different operands did. */
bool captured_recall(const struct kernel *kernel, const struct trace_launch *launch,
                     struct operands *operands);

#endif
