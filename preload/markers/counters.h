/* The words of host memory that markers write to, one for each stream, and their copy in the trace. */
#ifndef PRELOAD_MARKERS_COUNTERS_H
#define PRELOAD_MARKERS_COUNTERS_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

/* For a context that has just been made: nothing runs in it yet that registering memory could wait for. */
void counters_add_context(CUcontext context);

/* Queues a marker. False if the stream cannot take one, or has `most_waiting` that it has not reached. */
bool counters_queue(CUstream stream, uint64_t marker, unsigned most_waiting);

/* Brings the trace up to date. Makes no CUDA call. */
void counters_save(void);

enum {
    COUNTED_MARKERS = 128 /* a higher `most_waiting` is no limit */
};

#endif
