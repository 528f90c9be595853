/* The time of day for each call, at a third of the cost of asking for it. It is only ever displayed. */
#ifndef PRELOAD_WRITER_CLOCK_H
#define PRELOAD_WRITER_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* One thread's. It counts processor ticks since it last asked, a few milliseconds ago at most. */
struct clock {
    uint64_t ticks, nanoseconds;
    uint64_t rate;          /* nanoseconds in 2^32 ticks */
    uint64_t trusted_ticks; /* 0 until the rate is known */
};

uint64_t clock_now_ns(struct clock *clock);

/* The same, unless it would have to ask. */
bool clock_try(const struct clock *clock, uint64_t *nanoseconds);

#endif
