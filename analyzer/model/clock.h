/*
 * Order between GPU operations. Each gets a tick from one counter and a place on a timeline, whose
 * operations run in order. A clock says, for each timeline, which tick comes before it.
 */
#ifndef ANALYZER_MODEL_CLOCK_H
#define ANALYZER_MODEL_CLOCK_H

#include "analyzer/symbols/symbols.h"

typedef uint64_t tick;

/* A call, and how many operations had been queued before it. */
struct moment {
    struct site site;
    tick tick;
};

/* Calls that look like waits, remembered to explain a race. */
struct timeline_history {
    struct moment not_ready, destroyed, recorded, empty_wait, wait;
    struct moment awaited_record;
    const struct timeline *awaited;
    struct moment first_gate, last_gate; /* of those in a row that were not known to be passed */
};

/* Reused once its stream is gone and its work done: ticks only grow, so stale clocks stay true. */
struct timeline {
    unsigned index;
    unsigned slot; /* scratch, for a check that groups by timeline */
    tick last;
    tick done;            /* the host has seen everything up to here complete */
    struct moment waited; /* the same by behaviour that CUDA does not promise */
    tick forgotten;       /* unfinished operations up to here were dropped for lack of room */
    tick signalled;       /* another party may know, unseen, that everything up to here is complete */
    bool is_gate;         /* holds no operations: stands for a wait on another party */
    bool closed;
    GList abandoned; /* its link in the model's list, while it is closed and has unfinished operations */
    GQueue pending;  /* struct operation, oldest first */
    struct timeline_history history;
};

struct clock_entry {
    struct timeline *timeline;
    tick tick;
};

/* Sorted by timeline. Finished entries are dropped, so its size follows the work in flight. */
struct clock {
    struct clock_entry *entries;
    unsigned count, capacity;
    unsigned advanced; /* where the last advance was, which is likely where the next will be */
};

void clock_clear(struct clock *clock);
/* Drops finished entries. For a clock that is read whole more often than it grows. */
void clock_prune(struct clock *clock);
void clock_advance_slowly(struct clock *clock, struct timeline *timeline, tick tick);

static inline void clock_advance(struct clock *clock, struct timeline *timeline, tick tick)
{
    if (clock->advanced < clock->count && clock->entries[clock->advanced].timeline == timeline)
        clock->entries[clock->advanced].tick = MAX(clock->entries[clock->advanced].tick, tick);
    else if (tick > timeline->done)
        clock_advance_slowly(clock, timeline, tick);
}

void clock_join(struct clock *clock, const struct clock *other);
void clock_copy(struct clock *clock, const struct clock *other);

bool clock_is_complete(const struct clock *clock);
bool clock_holds_gate(const struct clock *clock);

/* The newest tick of `timeline` that is sure to complete before work at `clock` starts. */
tick clock_knows(const struct clock *clock, const struct timeline *timeline);

#endif
