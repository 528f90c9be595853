/* Exact mode's view of the program's locks, joins and sleeps. */
#ifndef PRELOAD_EXACT_THREADS_INTERCEPTORS_H
#define PRELOAD_EXACT_THREADS_INTERCEPTORS_H

#include <stdbool.h>

extern bool host_order_is_watched;

/* Once an exact trace is open, and so CUDA's libraries are loaded. */
void host_order_start(void);

#endif
