/* What every part of the recorder uses. */
#ifndef PRELOAD_UTIL_BASE_H
#define PRELOAD_UTIL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ARRAY_SIZE(array)   (sizeof(array) / sizeof((array)[0]))

/*
 * A framework runs enough code between two calls to push the recorder's out of the processor's caches. So the
 * commonest calls are each compiled as one straight run, which takes in all that is not marked as seldom
 * needed.
 */
#define HOT_PATH __attribute__((hot, flatten))
/* A run that several share: every line of code and every taken branch pushes out one of the program's. */
#define HOT_CALL __attribute__((hot, flatten, noinline))
#define SELDOM   __attribute__((cold, noinline))

/* Initial-exec storage is never allocated lazily, so touching it takes no loader lock. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define load_relaxed(place)         __atomic_load_n(place, __ATOMIC_RELAXED)
#define load_acquire(place)         __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store_relaxed(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

enum {
    HOST_PAGE_BYTES = 4096,
    CACHE_LINE_BYTES = 64
};

/* One line on standard error, without touching the program's stdio. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Around the recorder's own system calls, which must not be where a thread is cancelled. */
int hold_cancellation(void);
void allow_cancellation(int held_state);

uint64_t wall_clock_ns(void);

static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
