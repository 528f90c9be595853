/* Symbols, remembered for each module that needs them. No lock, so it keeps working in a forked child. */
#ifndef PRELOAD_UTIL_FORWARD_H
#define PRELOAD_UTIL_FORWARD_H

#include <stdint.h>

struct forward;

/* The real function behind an exported hook, for this caller; NULL if no library has it. */
void *forward_target(struct forward **known, const char *name, uintptr_t caller);

/* The same if that takes no search, or NULL. */
void *forward_if_known(struct forward **known, uintptr_t caller);

/* The function of that name in the library that holds `neighbour`, or NULL. */
void *forward_sibling(struct forward **known, const char *name, const void *neighbour);

#endif
