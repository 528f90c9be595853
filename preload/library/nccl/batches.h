/*
 * Ties NCCL's kernels to the calls that they carry out. The kernels come at the end of the outermost group,
 * and for a non-blocking communicator later still, from a thread of NCCL's.
 */
#ifndef PRELOAD_LIBRARY_NCCL_BATCHES_H
#define PRELOAD_LIBRARY_NCCL_BATCHES_H

#include "preload/library/nccl/collective.h"

/* Records the call as part of the thread's group. A call outside any is a group of its own. */
void batches_add(struct collective *collective, struct caller caller);

/* Around the call that ends the thread's group. A withdrawn group gives its numbers back. */
void batches_submit(void);
void batches_finish(int status, bool is_withdrawn);

/* The communicator is ready again, so its last batch has been launched. */
void batches_retire(const struct communicator *communicator);

/* False if a launch by this caller cannot be NCCL's. */
bool batches_may_claim(struct caller caller);

/* If the launch is NCCL's, fills in its operands and its stack, and gives true. */
bool batches_describe_launch(struct call *call, uint64_t stream, struct operands *operands);

#endif
