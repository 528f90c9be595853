/* The trace file behind the ring. Callers serialize. */
#ifndef PRELOAD_RING_FILE_H
#define PRELOAD_RING_FILE_H

#include "trace/format.h"

#include <stdbool.h>

/* Creates a new file in `folder` and maps its header. On failure says why and returns NULL. */
struct trace_header *file_create(const char *folder);

/* Adds and maps zeroed chunks: `count`, or fewer on a tight disk. On failure returns NULL, and the cause. */
void *file_grow(size_t *count, const char **problem);

/* For a forked child, which must not keep a way into its parent's trace. */
void file_close(void);

/* Safe in a signal handler. */
bool file_is_mapped_at(const void *address);

const char *file_path(void);

#endif
