/*
 * NVTX finds its tool by getenv, dlopen and dlsym; its other way, a weak symbol, is hidden in each binary.
 * The recorder answers the first and the last itself, so the environment stays as it is, and no export
 * takes the place of another tool's.
 */
#ifndef PRELOAD_NVTX_INJECTION_H
#define PRELOAD_NVTX_INJECTION_H

#include <stdbool.h>

/* Whether this dlsym is NVTX asking the recorder for an entry point. If so, `answer` is that or NULL. */
bool injection_answers(void *handle, const char *name, void **answer);

#endif
