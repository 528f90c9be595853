/* Turns the current call stack into the id of its definition. */
#ifndef PRELOAD_STACK_STACKS_H
#define PRELOAD_STACK_STACKS_H

#include "preload/stack/interpreter.h"
#include "preload/stack/stack_cache.h"

struct stack_state {
    struct cache rules;  /* by return address */
    struct cache frames; /* trace frames, by return address or Python position */
    struct cache ids;    /* by the hash of a whole stack */
    struct interpreter python;
    struct stack_cache cache;
};

uint32_t stack_id(struct stack_state *caches, struct caller from);

#endif
