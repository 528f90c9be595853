/*
 * While the Sanitizer API is subscribed, the runtime looks into a call's stream before the driver sees it.
 * A destroyed stream would crash it there, and the guilty call would not be in the trace. So the last few
 * streams that the program destroys are kept, and calls on them are refused.
 */
#ifndef PRELOAD_EXACT_KERNELS_KEPT_STREAMS_H
#define PRELOAD_EXACT_KERNELS_KEPT_STREAMS_H

#include "preload/cuda/call.h"

/* Just before the real call. True if that is not to be made, and has `result`. */
bool kept_streams_answer(const struct call *call, int *result);

#endif
