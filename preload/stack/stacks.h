/* Turns the current call stack into the id of its definition. */
#ifndef PRELOAD_STACK_STACKS_H
#define PRELOAD_STACK_STACKS_H

#include "preload/stack/interpreter.h"
#include "preload/stack/stack_cache.h"

struct stack_state {
    struct interpreter python;
    struct stack_cache cache;
    struct cache rules;  /* by return address */
    struct cache frames; /* trace frames, by return address or Python position */
    struct cache ids;    /* by the hash of a whole stack */
};

struct known_stack {
    const struct cached_walk *walk; /* as in struct native_stack */
    uint64_t python_hash;
    uint32_t id;
};

struct known_stack stack_find(struct stack_state *caches, struct caller from);

/* False if it may have been found on another thread's stack, whose workspace this thread has taken over. */
bool stack_is_own(const struct known_stack *stack);

/* For one of its own. True only if stack_find would give the same again. It looks nothing up. */
bool stack_is(const struct stack_state *caches, const struct known_stack *stack, struct caller from);

#endif
