/* The trace file behind the ring. Callers serialize. */
#ifndef PRELOAD_RING_FILE_H
#define PRELOAD_RING_FILE_H

#include "trace/format.h"

#include <stdbool.h>

/* Creates a new file in `folder` and maps its header. On failure says why and returns NULL. */
struct trace_header *file_create(const char *folder);

/* Adds `count` zeroed chunks and maps them. On failure returns NULL with errno set. */
void *file_grow(size_t count);

/* Safe in a signal handler. */
bool file_is_mapped_at(const void *address);

const char *file_path(void);

#endif
