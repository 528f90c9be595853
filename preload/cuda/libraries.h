/* Which CUDA libraries the process really loaded, and which code belongs to a runtime. */
#ifndef PRELOAD_CUDA_LIBRARIES_H
#define PRELOAD_CUDA_LIBRARIES_H

#include "preload/util/base.h"

/* Code at `caller` asked the driver for an entry point. */
void libraries_note_lookup(uintptr_t caller, const char *name, int version);

/* Whether `address` is in a module that holds a copy of the CUDA runtime, shared or static. */
bool libraries_is_runtime(uintptr_t address);

/* Writes the driver, and the runtimes seen since the last time, to the trace. */
void libraries_describe(void);

/* Writes the version of the shared runtime that `function` belongs to, once. */
void libraries_describe_runtime(const void *function);

#endif
