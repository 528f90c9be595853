/*
 * Recognizes a stack that the thread has had before, without unwinding it. An unwinder that starts from
 * the same registers and finds the same words takes the same steps, so it is enough to compare those words.
 */
#ifndef PRELOAD_STACK_STACK_CACHE_H
#define PRELOAD_STACK_STACK_CACHE_H

#include "preload/arch/x86_64/unwind.h"
#include "preload/stack/interpreter.h"

enum {
    STACK_CACHE_WORDS = 1 << 16
};

struct stack_cache {
    uint32_t generation; /* changes when the walks are forgotten */
    size_t used;
    struct cache starts; /* by the innermost frame, or by where a walk parts from another */
    uint64_t arena[STACK_CACHE_WORDS];
};

struct native_stack {
    uint64_t hash;                  /* of the return addresses that `unwind` would give */
    const struct cached_walk *walk; /* NULL if there is none; good for this generation and loader epoch */
};

struct native_stack stack_cache_find(struct stack_cache *cache, struct cache *rules,
                                     const struct interpreter *python, struct caller from);

bool cached_walk_is_readable(const struct cached_walk *walk);

/*
 * Whether the stack is the one that a readable walk was made for. Under Python most frames are the
 * interpreter's own, and add nothing to Python's stack. With `inner_part_will_do`, the outermost run of those
 * is not compared.
 */
bool cached_walk_fits(const struct cached_walk *walk, struct caller from, bool inner_part_will_do);

#endif
