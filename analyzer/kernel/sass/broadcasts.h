/* Finds where a value may pass from one thread to its whole block: a store, a barrier, and then a load. */
#ifndef ANALYZER_KERNEL_SASS_BROADCASTS_H
#define ANALYZER_KERNEL_SASS_BROADCASTS_H

#include "analyzer/kernel/sass/graph.h"

/* For each load from shared memory, the node of such a store; else NODE_NOWHERE. The caller frees the result.
 */
unsigned *broadcasts_find(const struct graph *graph);

#endif
