/* Finds the moments at which no kernel runs, so that the recorder can load code without waiting for one. */
#ifndef PRELOAD_EXACT_KERNELS_IDLE_H
#define PRELOAD_EXACT_KERNELS_IDLE_H

#include "preload/cuda/call.h"

#include <cuda.h>

/* Before every call, with its stream named outright. */
void idle_note_call(const struct call *call, CUstream stream);

/* After a call that succeeded: whether the current context has nothing left to do. No capture may be open. */
bool idle_follows(const struct call *call);

#endif
