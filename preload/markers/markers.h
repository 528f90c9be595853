/* Progress markers: between pieces of work, a stream writes to host memory how far it has come. */
#ifndef PRELOAD_MARKERS_MARKERS_H
#define PRELOAD_MARKERS_MARKERS_H

#include "preload/cuda/call.h"

/* Just before the real call, whose entry has been recorded. */
void markers_enter(const struct call *call);

/* Just after it, before its result is recorded. */
void markers_leave(const struct call *call, int result);

/* True if this launch gets no marker. Then it needs neither of the two, unless it fails. */
bool markers_pass_over(const struct hook *hook, struct repeat repeat);

#endif
