/* Which tensors a graph of operations reads and writes, and whether it touches all of each. */
#ifndef PRELOAD_LIBRARY_CUDNN_OPERATION_GRAPH_H
#define PRELOAD_LIBRARY_CUDNN_OPERATION_GRAPH_H

#include "preload/library/cudnn/descriptor.h"

void operation_set(struct descriptor *operation, struct attribute attribute);

/* The attribute lists the operations. The graph keeps those of their tensors that are in device memory. */
void graph_set_operations(struct descriptor *graph, struct attribute operations);

#endif
