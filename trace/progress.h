/* Progress markers: how far the GPU had come in each stream when the recorder last looked. */
#ifndef TRACE_PROGRESS_H
#define TRACE_PROGRESS_H

#include "trace/definitions.h"

/* A marker stands just before or just after the work of one call, in that call's stream. */
enum trace_marker_side {
    TRACE_MARKER_NONE, /* the stream's first marker belongs to this call, and has not been reached */
    TRACE_MARKER_BEFORE,
    TRACE_MARKER_AFTER,
};

/* What the GPU writes when it reaches a marker. Within a stream, these grow. */
static inline uint64_t trace_marker(uint64_t entry, enum trace_marker_side side)
{
    return entry << 2 | side;
}

static inline uint64_t trace_marker_entry(uint64_t marker)
{
    return marker >> 2;
}

#define TRACE_PROGRESS_STREAMS 256

/* A trace has at most one. It is the only definition that is rewritten in place. */
struct trace_progress {
    struct trace_definition head;
    uint64_t stamp;      /* the newest that had been given out when the markers were read */
    uint64_t moved_time; /* when a marker was last found reached, in nanoseconds since the epoch; or 0 */
    uint64_t reached[TRACE_PROGRESS_STREAMS]; /* each stream's last marker, in no order; 0 if unused */
    /* Not 0 if markers that are events were not asked about. Those in front of a launch never are events. */
    uint64_t lacks_events;
};

#endif
