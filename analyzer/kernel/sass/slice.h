/*
 * The part of a kernel that decides its accesses. What only computes data, or waits for the block's other
 * threads, is most of the code and need not be executed.
 */
#ifndef ANALYZER_KERNEL_SASS_SLICE_H
#define ANALYZER_KERNEL_SASS_SLICE_H

#include "analyzer/kernel/sass/graph.h"
#include "analyzer/kernel/sass/registers.h"

/* A new graph of the same instructions, and the registers that it reads. Loops are assumed to end. */
struct graph *graph_slice(const struct graph *whole, struct register_set *read);

#endif
