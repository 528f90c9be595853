/* Keeps the traces in a folder to half of the space that would be free without them. Callers serialize. */
#ifndef PRELOAD_RING_DISK_H
#define PRELOAD_RING_DISK_H

#include <stdint.h>

/* How many of `wanted` more bytes the trace `fd` may take, which lies in `folder` and has `size` bytes. */
uint64_t disk_allowance(int fd, const char *folder, uint64_t size, uint64_t wanted);

#endif
