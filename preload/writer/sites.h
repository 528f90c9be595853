/*
 * The places from which a thread calls CUDA. Programs loop, so each one names the places that followed it
 * last time. Those are tried first, which spares every look-up in a table.
 */
#ifndef PRELOAD_WRITER_SITES_H
#define PRELOAD_WRITER_SITES_H

#include "preload/cuda/code/kernels.h"
#include "preload/stack/stacks.h"
#include "preload/writer/launch_delta.h"

/* What the markers have found a site's stream to be like: see markers_pass_over. Starts as zeros. */
struct quiet_stream {
    const uint64_t *entry;
    uint64_t state, stream;
    uint16_t launch_flags;
    bool leaves_legacy_behind;
    uint8_t urgency; /* of a marker before its next launch */
};

/* The start of a trace_call, which all launches from a site have in common but for their size. */
struct call_head {
    unsigned char bytes[offsetof(struct trace_call, entry)];
};

/*
 * One stack, and for a launch one kernel, after one such other. Autograd's thread has the same stack for
 * every operation of a kind, and only the call before tells what comes next.
 */
struct site {
    struct site *next, *next_before; /* the last two that followed it */
    struct known_stack stack;
    const void *function;
    /* The rest is for launches, and starts as zeros. */
    struct pattern_choice choice;
    uint64_t repeats;
    /* This part is good for one routine epoch, hook, runtime call and context. */
    uint64_t routine_epoch;
    const struct hook *hook, *runtime_hook;
    struct call_head head;
    uint16_t context, function_context;
    const struct kernel *kernel;
    struct quiet_stream quiet;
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

/* The same if it has followed before, and is prepared for the thread's routine epoch; else NULL. */
struct site *site_expected(struct sites *sites, struct caller from, const void *function);

#endif
