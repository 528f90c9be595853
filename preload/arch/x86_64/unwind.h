/* Walks the calling thread's stack, remembering the rule for every return address it has met. */
#ifndef PRELOAD_ARCH_X86_64_UNWIND_H
#define PRELOAD_ARCH_X86_64_UNWIND_H

#include "preload/arch/x86_64/frame.h"
#include "preload/util/cache.h"

enum {
    MOST_FRAMES = 64
};

/* The words that decided a walk's course, in the order in which they did. */
struct unwind_log {
    bool is_whole; /* and all of them lie on the thread's own stack */
    size_t count;
    struct stack_word {
        uintptr_t address; /* 0 for the caller's bp register */
        uintptr_t value;
    } reads[3 * MOST_FRAMES];
};

/*
 * Fills `addresses`, innermost first, and returns how many there are. Never faults. `log` may be NULL;
 * with one, `capacity` is at most MOST_FRAMES.
 */
size_t unwind(struct cache *rules, struct caller from, uintptr_t *addresses, size_t capacity,
              struct unwind_log *log);

/* The bytes from `sp` to the top of the thread's own stack; 0 if `sp` is on another. */
size_t own_stack_above(uintptr_t sp);
/* Whether the range overlaps that stack, or its bounds are unknown. */
bool may_be_own_stack(uintptr_t start, uintptr_t end);

#endif
