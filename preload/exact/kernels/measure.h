/* Exact mode: which bytes each kernel really touches. */
#ifndef PRELOAD_EXACT_KERNELS_MEASURE_H
#define PRELOAD_EXACT_KERNELS_MEASURE_H

#include "preload/cuda/call.h"

/* Once modules are being patched. */
void measure_start(void);
bool measure_is_on(void);

/* Around every driver call, while it is on. */
void measure_before(const struct call *call);
void measure_after(int result);

/* Inside a launch: what to hand to this kernel's patches, or NULL. `node` is 0 outside a graph. */
void *measure_kernel(const char *name, uint64_t node, uint64_t grid_id);

/* The patches did not get it, so an empty table would not mean that nothing was touched. */
void measure_abandon_launch(void);

#endif
