/* Each launch of a graph makes its captured collectives again, with new numbers. */
#ifndef PRELOAD_LIBRARY_NCCL_REPLAY_H
#define PRELOAD_LIBRARY_NCCL_REPLAY_H

#include "preload/library/nccl/collective.h"

/* The calls of a batch whose kernel has gone into a graph. */
void replay_remember(uint32_t serial, const struct collective *calls, size_t count);

/* An executable graph is about to be listed anew, or is gone. */
void replay_forget(uint64_t graph);

/* `node` is the draft of each of its nodes, in the order in which they were made. */
void replay_add_node(uint64_t graph, const struct trace_call *node);

/* Before the record of any call. */
void replay_before(const struct call *call);

#endif
