/*
 * A scalar clock for each thread: the newest stamp up to which it may be ordered after other threads. One
 * that releases a lock may pass on all that has happened so far, so no chain needs to be followed. Nothing
 * here blocks or allocates.
 */
#ifndef PRELOAD_EXACT_THREADS_SYNC_CLOCK_H
#define PRELOAD_EXACT_THREADS_SYNC_CLOCK_H

#include <stdint.h>

/* Before the real release, and after the real acquire, of the object at `address`. */
void sync_clock_release(uintptr_t address);
void sync_clock_acquire(uintptr_t address);

/* For a release whose acquire cannot be seen: it counts as acquired by every thread. */
void sync_clock_broadcast(void);

/* For an acquire whose release cannot be seen. */
void sync_clock_acquire_all(void);

/* The thread cannot have learned, by anything watched, of a call that returned after this. */
uint64_t sync_clock_read(void);

#endif
