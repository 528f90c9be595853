/* Tells a sleep that stands in for synchronization from a polling loop, and records the first kind. */
#ifndef PRELOAD_EXACT_THREADS_SLEEPS_H
#define PRELOAD_EXACT_THREADS_SLEEPS_H

#include <stdint.h>

/* The thread has woken. `place` identifies the caller; `began` is the last stamp before the sleep. */
void sleeps_note(uint64_t place, uint64_t began, uint64_t nanoseconds);

/* Before each of the program's CUDA calls is recorded. */
void sleeps_record(void);

#endif
