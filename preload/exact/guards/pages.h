/* Which pages are protected, and why. Everything here is safe in a signal handler. */
#ifndef PRELOAD_EXACT_GUARDS_PAGES_H
#define PRELOAD_EXACT_GUARDS_PAGES_H

#include "preload/util/base.h"
#include "preload/util/signal_lock.h"

struct range {
    uintptr_t start, end;
};

/* A point in a stream. Serial numbers grow across all streams. */
struct position {
    uint64_t stream, serial;
};

struct guard {
    struct range bytes, pages;
    bool gpu_writes;
    bool is_exact; /* the GPU touches all of `bytes`, so a few accesses prove all that there is to prove */
    struct position queued;
    struct position follower; /* where another stream waits for it */
    unsigned steps, hits;
};

struct touch_outcome {
    bool is_hit;    /* it may conflict with queued work */
    bool gave_up;   /* a guard ran out of budget */
    uintptr_t lost; /* the first byte of that guard */
};

static inline bool ranges_overlap(struct range a, struct range b)
{
    return a.start < b.end && b.start < a.end;
}

static inline struct range pages_around(struct range bytes)
{
    return (struct range){bytes.start & -(uintptr_t)HOST_PAGE_BYTES,
                          (bytes.end + HOST_PAGE_BYTES - 1) & -(uintptr_t)HOST_PAGE_BYTES};
}

bool pages_any_guarded(void);
/* Changes whenever a protection does. */
uint64_t pages_generation(void);

/* The rest need signal_lock. */

/* False if there is no room. */
bool pages_guard(struct guard guard);
void pages_release(struct range range);
void pages_release_until(struct position complete);
/* A guard keeps one follower. With `widens`, a second one makes it go at the next wait for any stream. */
void pages_follow(struct position awaited, struct position follower, bool widens);
/* Releases everything, for good. */
void pages_stop(void);

/* Allows at least `protection` on a range, whatever guards come and go, until `owner` closes it. */
void pages_open(const void *owner, struct range bytes, int protection);
void pages_close(const void *owner);

/* What the guards alone allow at an address. */
int pages_allowed(uintptr_t address);

bool pages_conflict(struct range bytes, bool is_write);
/* Charges one stepped instruction to the guards on its page. */
struct touch_outcome pages_touch(uintptr_t address, bool is_write);

#define ALL_ADDRESSES ((struct range){0, UINTPTR_MAX})
#define ANY_STREAM    UINT64_MAX

#endif
