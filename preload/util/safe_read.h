/* Reads memory that the program may have unmapped, or never had. */
#ifndef PRELOAD_UTIL_SAFE_READ_H
#define PRELOAD_UTIL_SAFE_READ_H

#include "preload/util/base.h"

bool safe_read(void *copy, const void *place, size_t size);

/* The same into memory to free, or NULL. */
void *safe_copy(const void *place, size_t size);

#endif
