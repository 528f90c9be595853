/*
 * Each stream's last marker, and its copy in the trace. A marker is one of two things:
 *
 * - a write to host memory. It survives a fault, but holds up every stream that shares the hardware queue
 *   until the work before it is done. In front of a kernel that costs nothing: the kernel would do the same.
 * - an event without timing. It holds up nothing, but has to be asked about, and cannot be after a fault.
 */
#ifndef PRELOAD_MARKERS_COUNTERS_H
#define PRELOAD_MARKERS_COUNTERS_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

enum marker_kind {
    MARKER_EVENT,
    MARKER_WRITE,
    MARKER_WRITE_AT_ANY_COST, /* even if many are waiting, and take up the driver's queue */
};

enum marker_outcome {
    MARKER_REFUSED, /* the stream cannot take one, or has too many that it has not reached */
    MARKER_QUEUED,
    MARKER_QUEUED_AHEAD, /* of a GPU that has yet to reach the write before it */
};

enum marker_outcome counters_queue(CUstream stream, uint64_t marker, enum marker_kind kind);

/* Brings the trace up to date with the writes alone. Makes no CUDA call. */
void counters_save(void);

/* The same with the events too. For one thread only, which the driver may block. */
void counters_poll(void);

/* Between these two no event is asked about, so that a context can end. */
void counters_pause(void);
void counters_resume(void);

#endif
