/* What the model knew of one call, or of one node of a replay, kept for after the model has moved on. */
#ifndef ANALYZER_DIAGRAM_CALL_SNAPSHOT_H
#define ANALYZER_DIAGRAM_CALL_SNAPSHOT_H

#include "analyzer/model/objects/objects.h"

/* The operations of a timeline with ticks in (after, until]. */
struct stretch {
    const struct timeline *timeline;
    tick after, until;
};

struct call_snapshot {
    struct site site;
    bool is_seen;          /* otherwise only the site is known, as for a call that the ring has recycled */
    uint64_t calls_before; /* in the whole trace */
    uint64_t exit;         /* a stamp; 0 if it never returned */
    enum trace_op op;
    int result;
    bool is_captured;
    uint64_t bytes;      /* of a copy, memset or allocation */
    uint8_t found[2];    /* a copy's kinds of memory */
    int device;          /* that cudaSetDevice chose */
    unsigned node_count; /* of a graph launch */

    struct stream_label stream;   /* no context if the call has no stream */
    bool is_queued;               /* it took a place in that stream */
    uint64_t event;               /* tells events apart; 0 if the call has none */
    struct call_snapshot *record; /* of the event that it waited for, unless a kernel's start fires that */

    /* Each holds struct stretch, or is NULL. Work that was already seen complete is in none of them. */
    GArray *own;            /* the work that it queued */
    GArray *follows;        /* ahead of its place in the stream */
    GArray *awaits;         /* complete when the call returned */
    GArray *usually_awaits; /* the same, but not promised */
};

struct call_snapshot *call_snapshot_new(struct site site);
struct call_snapshot *call_snapshot_ref(struct call_snapshot *snapshot);
void call_snapshot_unref(void *snapshot);

/* What `clock` holds that is unfinished and newer than `after`; NULL if nothing. */
GArray *stretches_of(const struct clock *clock, tick after);

/* Whether `stretches` hold all the work that `snapshot` queued, and it queued some. */
bool stretches_hold(const GArray *stretches, const struct call_snapshot *snapshot);

bool on_one_stream(const struct call_snapshot *a, const struct call_snapshot *b);

/* False for what the recorder adds to a program's calls. */
bool is_program_call(enum trace_op op);

#endif
