/*
 * The Sanitizer API names a running node by the program's handle only while the graph that it was
 * instantiated from exists, and frameworks destroy that at once. So its end is put off until that of its
 * executable graphs, which hold on to the same resources anyway.
 */
#ifndef PRELOAD_EXACT_KERNELS_KEPT_GRAPHS_H
#define PRELOAD_EXACT_KERNELS_KEPT_GRAPHS_H

#include "preload/cuda/call.h"

/* Before every driver call. */
void kept_graphs_before(struct call *call);

/* After one that succeeded. */
void kept_graphs_after(const struct call *call);

#endif
