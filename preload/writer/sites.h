/*
 * The places from which a thread calls CUDA. Programs loop, so each one names the place that followed it last
 * time. That is tried first, which spares every look-up in a table.
 */
#ifndef PRELOAD_WRITER_SITES_H
#define PRELOAD_WRITER_SITES_H

#include "preload/cuda/code/kernels.h"
#include "preload/stack/stacks.h"
#include "preload/writer/launch_delta.h"

/*
 * One stack, and for a launch one kernel, after one such other. Autograd's thread has the same stack for
 * every operation of a kind, and only the call before tells what comes next.
 */
struct site {
    struct site *next;
    struct known_stack stack;
    const void *function;
    /* The rest is for launches, and starts as zeros. */
    const struct kernel *kernel; /* once there is nothing more to learn of it */
    struct pattern_choice choice;
    uint16_t function_context;
    uint64_t repeats;
};

/* One thread's. */
struct sites {
    struct site *last;
    uint64_t epoch;
    struct stack_state stacks;
    struct cache index;
    struct site all[CACHE_CAPACITY];
};

/* `function` is NULL unless the call is a launch. The site is good until the next one is asked for. */
struct site *site_at(struct sites *sites, struct caller from, const void *function);

#endif
