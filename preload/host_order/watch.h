/* Exact mode's view of the program's locks, joins and sleeps. */
#ifndef PRELOAD_HOST_ORDER_WATCH_H
#define PRELOAD_HOST_ORDER_WATCH_H

#include <stdbool.h>

extern bool host_order_is_watched;

/* Once an exact trace is open, and so CUDA's libraries are loaded. */
void host_order_start(void);

#endif
