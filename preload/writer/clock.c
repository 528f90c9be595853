#include "preload/writer/clock.h"

#include "preload/arch/x86_64/cpu.h"
#include "preload/util/base.h"

#define TRUSTED_TICKS (UINT64_C(1) << 23)
/* Outside 0.5 to 8 GHz, the clock was set or the thread moved between unequal counters. */
#define LOWEST_RATE  (UINT64_C(1) << 29)
#define HIGHEST_RATE (UINT64_C(1) << 33)

enum {
    RATE_SHIFT = 32,
    LONGEST_READING = 2048 /* in ticks; beyond it, the thread was interrupted */
};

SELDOM static uint64_t ask(struct clock *clock)
{
    uint64_t ticks = cpu_ticks(), nanoseconds = wall_clock_ns(), elapsed = ticks - clock->ticks;

    if (elapsed < TRUSTED_TICKS || cpu_ticks() - ticks > LONGEST_READING)
        return nanoseconds;

    unsigned __int128 rate = ((unsigned __int128)(nanoseconds - clock->nanoseconds) << RATE_SHIFT) / elapsed;
    bool is_credible = clock->ticks && rate >= LOWEST_RATE && rate <= HIGHEST_RATE;
    *clock = (struct clock){ticks, nanoseconds, rate, is_credible ? TRUSTED_TICKS : 0};
    return nanoseconds;
}

bool clock_try(const struct clock *clock, uint64_t *nanoseconds)
{
    uint64_t elapsed = cpu_ticks() - clock->ticks;

    *nanoseconds = clock->nanoseconds + (elapsed * clock->rate >> RATE_SHIFT);
    return likely(elapsed < clock->trusted_ticks);
}

uint64_t clock_now_ns(struct clock *clock)
{
    uint64_t nanoseconds;

    return clock_try(clock, &nanoseconds) ? nanoseconds : ask(clock);
}
