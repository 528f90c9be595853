/* Records what one node of an executable graph does, as a call inside the node's record. */
#ifndef PRELOAD_HOOKS_GRAPH_NODE_H
#define PRELOAD_HOOKS_GRAPH_NODE_H

#include "preload/cuda/call.h"

#include <cuda.h>

/* `call` is the one that defines or changes `graph`. `launch_flags` is for a kernel.
 * Gives the draft of what the node does. */
const struct trace_call *record_node(const struct call *call, uint64_t graph, uint64_t node,
                                     const CUgraphNodeParams *parameters, unsigned launch_flags);

/* A GRAPH_NODE or GRAPH_EDGES record with `size` bytes of `content`. */
void record_graph_part(const struct call *call, enum trace_op op, struct trace_graph_part part,
                       const void *content, size_t size);

#endif
