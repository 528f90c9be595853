/*
 * Inside a framework a mispredicted branch costs as much as a few hundred instructions, and a loop whose
 * count changes from call to call ends in one. So a short loop adds idle turns, up to the highest recent
 * count.
 */
#ifndef PRELOAD_ARCH_X86_64_STEADY_H
#define PRELOAD_ARCH_X86_64_STEADY_H

#include "preload/arch/x86_64/cpu.h"

enum {
    MOST_IDLE_TURNS = 8,
    STEADY_SHIFT = 10 /* the count sinks by one in two to the power of so many calls */
};

/* For one loop of one thread. Starts as zeros. */
struct steady_count {
    uint32_t level;
};

/* At least `needed`, which is below a million. */
static inline unsigned steady_turns(struct steady_count *count, unsigned needed)
{
    uint32_t wanted = (needed + 1) << STEADY_SHIFT;

    count->level = pick_if_below(count->level, wanted, wanted, count->level) - 1;
    return pick_lower(count->level >> STEADY_SHIFT, needed + MOST_IDLE_TURNS);
}

#endif
