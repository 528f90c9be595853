/* What the parts of a timeline share. */
#ifndef ANALYZER_VIEWS_TIMELINE_CANVAS_H
#define ANALYZER_VIEWS_TIMELINE_CANVAS_H

#include "analyzer/model/model.h"
#include "analyzer/views/amounts.h"
#include "analyzer/views/timeline/trace_events.h"

enum {
    /* Streams and findings pose as processes and threads, with ids that Linux never gives. */
    FINDINGS_GROUP = 1 << 22,
    STREAMS_GROUP,
    FIRST_STREAM_ROW,
    FIRST_JOB_GROUP = 1 << 30,

    /* The least length of a slice, and distance between two starts. It leaves room for a finding's mark. */
    GRAIN_NS = 2,
};

/* Past eleven days, the format's microseconds would lose their nanoseconds. */
#define LONGEST_TIMELINE_NS UINT64_C(999000000000000)

/* What one process is drawn as, from the top. */
enum group {
    GROUP_FINDINGS,
    GROUP_THREADS,
    GROUP_STREAMS,
    GROUP_COUNT
};

struct canvas {
    struct events events;
    struct model *model;
    struct period period;
    struct finding_marks *marks;
    GHashTable *sources; /* by stack */
    uint32_t groups[GROUP_COUNT];
    char *label; /* in a job, what their names begin with; else NULL */
    unsigned position;
};

static inline void canvas_name_group(struct canvas *canvas, enum group group, const char *name)
{
    g_autofree char *whole = g_strconcat(canvas->label ? canvas->label : "", name, NULL);

    name_group(&canvas->events, canvas->groups[group], whole, canvas->position + group);
}

static inline uint64_t canvas_time(const struct canvas *canvas, uint64_t time)
{
    return MIN(time - MIN(time, canvas->period.start), LONGEST_TIMELINE_NS);
}

/* A slice's details: the call's arguments, its place in `dump`'s order and its source line. */
json_t *describe_call(struct canvas *canvas, const struct call *call, const struct site *site);

#endif
