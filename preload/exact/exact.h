/* What exact mode does around a driver call. Outside that mode each of these is a test or two. */
#ifndef PRELOAD_EXACT_EXACT_H
#define PRELOAD_EXACT_EXACT_H

#include "preload/cuda/call.h"

/* Before the call is recorded. */
void exact_prepare(struct call *call);

/* Just before the real call. True if that is not to be made, and has `result`. */
bool exact_enter(struct call *call, int *result);

/* After the real call, and all its records. */
void exact_leave(const struct call *call, int result);

/* Whether those three would do nothing for a launch. */
bool exact_ignores_launches(void);

#endif
