/* What the recorder knows of each of the process's communicators. */
#ifndef PRELOAD_LIBRARY_NCCL_COMMUNICATORS_H
#define PRELOAD_LIBRARY_NCCL_COMMUNICATORS_H

#include "preload/library/hook.h"
#include "preload/util/loader.h"
#include "trace/collective.h"

/* Never freed: a graph may go on naming it. */
struct communicator {
    uint64_t identity; /* 0 if its other ranks would not arrive at the same */
    uint32_t id;       /* in the trace; 0 until its rank is known, and without an identity */
    int rank, size;    /* the size is 0 until both are known */
    int device;        /* -1 if NCCL would not say */
    bool is_described;
    struct module library;
    uint64_t collectives, setups; /* the last number given out */
    uint64_t *transfers;          /* the same for each peer: sends, then receives */
};

/* NULL if there is no memory. A size of 0 stands for a rank and size that only NCCL knows. */
struct communicator *communicator_new(uint64_t identity, int rank, int size);

/* NCCL has stored its handle at `place`, or will: a split does so only when it is complete. */
void communicator_expect(struct communicator *communicator, void *const *place, bool is_grouped);

/* At the end of a group. Only if that is complete are its handles sure to be in their places, and ready. */
void communicators_collect(const struct library_scope *scope, bool is_complete);

/* NULL for an unknown handle. */
struct communicator *communicator_find(const void *handle);

/* Only where NCCL requires the communicator to be ready: asking about one that is not is an error. */
struct communicator *communicator_ready(const struct library_scope *scope, void *handle);

void communicator_forget(const void *handle);

/* The counter that numbers such a call, or NULL if no other rank has to match it. */
uint64_t *communicator_counter(struct communicator *communicator, const struct trace_collective *call);

#endif
