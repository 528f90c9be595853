/*
 * How recent a thread's news of other threads is, as a stamp in the trace's order. A thread that
 * releases a lock may pass on all that has happened so far, so no chain needs to be followed.
 * Nothing here blocks or allocates.
 */
#ifndef PRELOAD_HOST_ORDER_NEWS_H
#define PRELOAD_HOST_ORDER_NEWS_H

#include <stdint.h>

/* Before the real release, and after the real acquire, of the object at `address`. */
void news_release(uintptr_t address);
void news_acquire(uintptr_t address);

/* For a release whose acquire cannot be seen: every thread hears it. */
void news_broadcast(void);

/* For an acquire whose release cannot be seen. */
void news_hear_everything(void);

/* The thread cannot have learned, by anything watched, of a call that returned after this. */
uint64_t news_latest(void);

#endif
