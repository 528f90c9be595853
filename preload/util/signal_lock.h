/* The one lock for all that the recorder's signal handlers use: signal actions, and guards. */
#ifndef PRELOAD_UTIL_SIGNAL_LOCK_H
#define PRELOAD_UTIL_SIGNAL_LOCK_H

#include <stdbool.h>

/* False, and not taken, in a signal handler that interrupted its holder. */
bool signal_lock(void);
void signal_unlock(void);

#endif
