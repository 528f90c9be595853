/*
 * Memory for what is never freed and is read at every call. It lies close together, where malloc would give
 * each piece a page among the program's. No lock, so it keeps working in a forked child.
 */
#ifndef PRELOAD_UTIL_ARENA_H
#define PRELOAD_UTIL_ARENA_H

#include <stddef.h>

/* Zeroed, and aligned to 16 bytes; or NULL. */
void *arena_allocate(size_t size);

#endif
