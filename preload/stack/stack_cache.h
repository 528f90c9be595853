/*
 * Recognizes a stack that the thread has had before, without unwinding it. An unwinder that starts from
 * the same registers and finds the same words takes the same steps, so it is enough to compare those words.
 */
#ifndef PRELOAD_STACK_STACK_CACHE_H
#define PRELOAD_STACK_STACK_CACHE_H

#include "preload/arch/x86_64/unwind.h"

enum {
    STACK_CACHE_WORDS = 1 << 16
};

struct stack_cache {
    struct cache starts; /* by the innermost frame, or by where a walk parts from another */
    size_t used;
    uint64_t arena[STACK_CACHE_WORDS];
};

/* The hash of the return addresses that `unwind` would give. */
uint64_t stack_cache_hash(struct stack_cache *cache, struct cache *rules, struct caller from);

#endif
