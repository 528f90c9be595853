/* Walks the calling thread's stack, remembering the rule for every return address it has met. */
#ifndef PRELOAD_STACK_UNWIND_H
#define PRELOAD_STACK_UNWIND_H

#include "preload/cache.h"

/* The registers of a caller, as they will be when its call returns. */
struct caller {
    uintptr_t pc, sp, bp;
};

/* Fills `addresses`, innermost first, and returns how many there are. Never faults. */
size_t unwind(struct cache *rules, struct caller from, uintptr_t *addresses, size_t capacity);

#endif
