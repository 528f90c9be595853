/* The time of day for each call, at a third of the cost of asking for it. It is only ever displayed. */
#ifndef PRELOAD_WRITER_CLOCK_H
#define PRELOAD_WRITER_CLOCK_H

#include <stdint.h>

/* One thread's. It counts processor ticks since it last asked, about a millisecond ago at most. */
struct clock {
    uint64_t ticks, nanoseconds;
    uint64_t rate;          /* nanoseconds in 2^32 ticks */
    uint64_t trusted_ticks; /* 0 until the rate is known */
};

uint64_t clock_now_ns(struct clock *clock);

#endif
