#include "preload/exact/threads/interceptors.h"

#include "preload/exact/threads/real.h"
#include "preload/exact/threads/sleeps.h"
#include "preload/exact/threads/sync_clock.h"
#include "preload/ring/ring.h"
#include "preload/state/thread.h"
#include "preload/util/loader.h"
#include "preload/util/settings.h"

#include <pthread.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_US     UINT64_C(1000)

enum effect {
    ACQUIRES,
    RELEASES,
    MEETS,
    AWAITS_CONDITION,
    JOINS,
    RUNS_ONCE,
    USES_FUTEX,

    FIRST_SLEEP,
    SLEEPS_SECONDS = FIRST_SLEEP,
    SLEEPS_MICROSECONDS,
    SLEEPS_TIMESPEC,
    SLEEPS_ON_CLOCK,
};

bool host_order_is_watched;

/* Every thread takes their locks, which would seem to order everything. */
static const char *const cuda_names[] = {"libcuda.so", "libcudart", "libsanitizer-public", "libcupti"};
static struct module cuda_modules[ARRAY_SIZE(cuda_names)];
static bool has_started;

/* A thread may go to sleep before any has called CUDA. */
__attribute__((constructor)) static void watch_early(void)
{
    if (settings_peek().is_on)
        store_relaxed(&host_order_is_watched, true);
}

void host_order_start(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(cuda_names); i++)
        if (!module_named(cuda_names[i], &cuda_modules[i]))
            cuda_modules[i] = (struct module){0};
    store_release(&has_started, true);
    store_relaxed(&host_order_is_watched, true);
}

static inline bool is_cudas_own(uintptr_t caller)
{
    if (self.busy)
        return true;
    if (!load_acquire(&has_started))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(cuda_modules); i++)
        if (module_holds(&cuda_modules[i], caller))
            return true;
    return false;
}

/* Only after the sleep has succeeded, which shows that the pointer is good. */
static uint64_t requested_ns(enum effect effect, long first, long third)
{
    if (effect == SLEEPS_SECONDS)
        return (unsigned)first * NS_PER_SECOND;
    if (effect == SLEEPS_MICROSECONDS)
        return (unsigned)first * NS_PER_US;

    const struct timespec *time = (const void *)(effect == SLEEPS_TIMESPEC ? first : third);
    return time->tv_sec * NS_PER_SECOND + time->tv_nsec;
}

static long time_sleep(enum effect effect, libc_function *next, uint64_t place, LIBC_PARAMETERS)
{
    uint64_t began = ring_last_stamp(), start_ns = wall_clock_ns();
    long result = next(LIBC_ARGUMENTS);
    uint64_t elapsed = wall_clock_ns() - start_ns;
    uint64_t requested = (int)result == 0 ? requested_ns(effect, first, third) : 0;

    /* A busy machine stretches a short sleep, and a deadline is no length. */
    sleeps_note(place, began, requested < elapsed ? requested : elapsed);
    return result;
}

static inline void before(enum effect effect, long first, long second)
{
    if (effect == RELEASES || effect == MEETS)
        sync_clock_release(first);
    if (effect == AWAITS_CONDITION)
        sync_clock_release(second);
    /* A std::promise is set inside a fresh once, and its future may be read with no call at all. */
    if (effect == USES_FUTEX ||
        (effect == RUNS_ONCE && load_relaxed((const pthread_once_t *)first) == PTHREAD_ONCE_INIT))
        sync_clock_broadcast();
}

/* Whatever the result: even a failed attempt tells something of the other thread. */
static inline void after(enum effect effect, long first, long second)
{
    if (effect == ACQUIRES || effect == MEETS || effect == AWAITS_CONDITION)
        sync_clock_acquire(first);
    if (effect == AWAITS_CONDITION)
        sync_clock_acquire(second);
    if (effect == JOINS || effect == USES_FUTEX)
        sync_clock_acquire_all();
}

/* Inlined, so that each function keeps only its own effect, and the builtins see its caller. */
__attribute__((always_inline)) static inline long watch(enum effect effect, libc_function *next,
                                                        LIBC_PARAMETERS)
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);

    if (is_cudas_own(caller))
        return next(LIBC_ARGUMENTS);
    if (effect >= FIRST_SLEEP)
        return time_sleep(effect, next, hash_word(caller, (uintptr_t)__builtin_frame_address(0)),
                          LIBC_ARGUMENTS);
    before(effect, first, second);

    long result = next(LIBC_ARGUMENTS);
    after(effect, first, second);
    return result;
}

#define WATCH(symbol, effect)                                                                                \
    long watch_##symbol(ENTRY_PARAMETERS)                                                                    \
    {                                                                                                        \
        return watch(effect, load_relaxed(&next_##symbol), ENTRY_ARGUMENTS);                                 \
    }
#include "preload/exact/threads/functions.def"
