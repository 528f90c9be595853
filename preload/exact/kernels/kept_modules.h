/*
 * Under the Sanitizer API, unloading a patched module can invalidate any thread's capture. So a module or
 * library that the program unloads during one is kept until a later unload, when none is open.
 */
#ifndef PRELOAD_EXACT_KERNELS_KEPT_MODULES_H
#define PRELOAD_EXACT_KERNELS_KEPT_MODULES_H

#include "preload/cuda/call.h"

/* Just before the real call. True if that is not to be made, and has `result`. */
bool kept_modules_answer(const struct call *call, int *result);

/* Just after it. */
void kept_modules_after(void);

#endif
