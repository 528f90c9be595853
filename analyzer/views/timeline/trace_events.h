/* Writes the Trace Event format as a stream. Times are in nanoseconds from the start of the timeline. */
#ifndef ANALYZER_VIEWS_TIMELINE_TRACE_EVENTS_H
#define ANALYZER_VIEWS_TIMELINE_TRACE_EVENTS_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

struct events {
    FILE *out;
    uint64_t count, flow_count;
};

/* The format knows only processes and their threads. */
struct track {
    uint32_t group, row;
};

struct spot {
    struct track track;
    uint64_t time;
};

/* These take their JSON values. */
struct events events_begin(FILE *out, json_t *about);
void events_end(struct events *events);

void name_group(struct events *events, uint32_t group, const char *name, unsigned position);
void name_track(struct events *events, struct track track, const char *name);

/* Slices on one track must nest, and begin at different times. */
void write_slice(struct events *events, struct spot start, uint64_t end, const char *category,
                 const char *name, json_t *arguments);
void write_instant(struct events *events, struct spot spot, const char *category, const char *name,
                   json_t *arguments);
/* From the start of one slice to that of another. */
void write_arrow(struct events *events, struct spot from, struct spot to, const char *name);

json_t *microseconds_value(uint64_t nanoseconds);

#endif
