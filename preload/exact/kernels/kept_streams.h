/*
 * While the Sanitizer API is subscribed, the runtime looks into a call's stream before the driver sees it.
 * A destroyed stream would crash it there, and the guilty call would not be in the trace. So the last few
 * streams that the program destroys are kept.
 */
#ifndef PRELOAD_EXACT_KERNELS_KEPT_STREAMS_H
#define PRELOAD_EXACT_KERNELS_KEPT_STREAMS_H

#include "preload/cuda/call.h"

/* Just before the real call. True if that is not to be made, and counts as a success. */
bool kept_streams_take(const struct call *call);

#endif
