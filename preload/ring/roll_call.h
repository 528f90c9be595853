/* Tells `cudatrace run` that this process uses CUDA: see trace/roll_call.h. */
#ifndef PRELOAD_RING_ROLL_CALL_H
#define PRELOAD_RING_ROLL_CALL_H

#include <stdbool.h>

/* `error` is why the trace at `path` could not be made, or 0. False if nobody listens. */
bool roll_call_answer(const char *path, int error);

#endif
