/*
 * Patches slow a kernel some forty times. A twin is the same kernel from a second load of its module, without
 * them. Only a kernel that address_flow.h accepts gets one.
 */
#ifndef PRELOAD_EXACT_KERNELS_TWINS_H
#define PRELOAD_EXACT_KERNELS_TWINS_H

#include "preload/cuda/call.h"

#include <cuda.h>

/* A twin that can take this launch's place, or NULL. The first request orders one. */
CUfunction twin_for(const struct call *launch, CUstream stream);

bool twins_are_due(void);

/* Loads those of the current context. That may wait for its kernels, so none must be running. */
void twins_load(void);

/* For a module or a context that is about to end. */
void twins_forget(const void *handle);

#endif
