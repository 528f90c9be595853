/*
 * The calls that a framework makes for every kernel and tensor test one number, in place of all the states
 * that seldom change: the ring, libraries, handles, captures, callbacks and exit, and a thread's workspace,
 * cached stacks and choice of device.
 */
#ifndef PRELOAD_UTIL_ROUTINE_H
#define PRELOAD_UTIL_ROUTINE_H

#include <stdint.h>

/* The epoch is never this. */
#define NO_ROUTINE 1

/* Read it before those states. What is worked out from them holds while it stays the same. 0 holds nothing.
 */
uint64_t routine_epoch(void);

/* After a change to one of them. Safe in a signal handler. */
void routine_interrupt(void);

/* From now on, a fork sets the child's epoch to 0, even if it runs no atfork handlers. */
void routine_expect_forks(void);

#endif
