/* Whether a call went into a graph. Only the driver knows: captures spread through events. */
#ifndef PRELOAD_CUDA_CAPTURE_H
#define PRELOAD_CUDA_CAPTURE_H

#include "preload/cuda/call.h"

struct capture {
    bool is_active;
    void *node; /* the one that the call has just added, if it is known */
};

/* While none is open, no stream is queried. */
void capture_count_open(int change);

/* Corrects that count after a call has failed. */
void capture_note_failure(enum trace_op op, int result);

bool capture_is_open(void);

/* Here 0 is the legacy stream. */
__attribute__((noinline)) struct capture capture_of_stream(uint64_t stream);

/* For a call that has succeeded, so that its stream is known to be valid. */
struct capture capture_of(const struct call *call);

#endif
