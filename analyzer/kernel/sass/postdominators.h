/* For each node, the first one that every path from it goes through. */
#ifndef ANALYZER_KERNEL_SASS_POSTDOMINATORS_H
#define ANALYZER_KERNEL_SASS_POSTDOMINATORS_H

#include "analyzer/kernel/sass/graph.h"

/* A node that leads to no end of the kernel. The paths into it count as ending there. */
#define NEVER_ENDS G_MAXUINT

/* By node; NODE_NOWHERE stands for the kernel's end. The graph is ordered. The caller frees the result. */
unsigned *postdominators_find(const struct graph *graph);

#endif
