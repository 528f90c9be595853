/*
 * Recognizes a stack that the thread has had before, without unwinding it. An unwinder that starts from
 * the same registers and finds the same words takes the same steps, so it is enough to compare those words.
 */
#ifndef PRELOAD_STACK_TRAILS_H
#define PRELOAD_STACK_TRAILS_H

#include "preload/stack/unwind.h"

enum {
    TRAIL_ARENA_WORDS = 1 << 16
};

struct trails {
    struct cache starts; /* by the innermost frame, or by where a trail parts from another */
    size_t used;
    uint64_t arena[TRAIL_ARENA_WORDS];
};

/* The hash of the return addresses that `unwind` would give. */
uint64_t trails_stack_hash(struct trails *trails, struct cache *rules, struct caller from);

#endif
