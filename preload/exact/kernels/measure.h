/* Exact mode: which bytes each kernel really touches. */
#ifndef PRELOAD_EXACT_KERNELS_MEASURE_H
#define PRELOAD_EXACT_KERNELS_MEASURE_H

#include "preload/cuda/call.h"
#include "preload/exact/kernels/patching.h"

/* Once modules are being patched. */
void measure_start(void);
bool measure_is_on(void);

/* Around every driver call, while it is on. */
void measure_before(struct call *call);
void measure_after(const struct call *call, int result);

/* Whether a module that the calling thread loads now is unlikely to need patches. */
bool measure_spares_module(void);

/* Inside a launch: what to hand to this kernel's patches, or NULL. `node` is 0 outside a graph. */
void *measure_kernel(const char *name, struct patched_kernel kernel, uint64_t node, uint64_t grid_id);

/* The patches did not get it, so an empty table would not mean that nothing was touched. */
void measure_abandon_launch(void);

#endif
