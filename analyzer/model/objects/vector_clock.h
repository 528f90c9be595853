/*
 * Order between GPU operations. Each gets a tick from one counter and a place on a timeline, whose
 * operations run in order. A clock says, for each timeline, which tick comes before it.
 */
#ifndef ANALYZER_MODEL_OBJECTS_VECTOR_CLOCK_H
#define ANALYZER_MODEL_OBJECTS_VECTOR_CLOCK_H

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
    bool awaited_start;                  /* of a kernel */
    struct moment first_gate, last_gate; /* of those in a row that were not known to be passed */
};

/* What is known of flags in memory. Each tick stands for all work up to it. */
struct timeline_flags {
    tick announced;     /* a flag that the host waits for is set after it */
    struct moment flag; /* a word of host memory is written after it, by this call */
    tick watched;       /* the CPU read such bytes, or could have done so unseen */

    tick released;        /* a flag that a kernel polls may be set after it */
    struct moment poller; /* the oldest kernel that waits for a flag, while it is unfinished */
    tick searched;        /* for that kernel */
    const GList *last_searched;
};

/* What progress markers say, which is never order. See order/progress.h. */
struct timeline_progress {
    tick finished;         /* all up to here */
    tick suspect;          /* work up to here comes before a marker that was not reached */
    tick stalled;          /* from here on nothing had finished; 0 if that is not known of any */
    bool may_have_started; /* the work at `stalled`; what follows had not */
};

/* Reused once its stream is gone and its work done: ticks only grow, so stale clocks stay true. */
struct timeline {
    unsigned index;
    tick last;
    tick done;               /* the host has seen everything up to here complete */
    struct moment waited;    /* the same by behaviour that CUDA does not promise */
    bool waited_by_function; /* that was the start of a host function */
    tick forgotten;          /* unfinished operations up to here were dropped for lack of room */
    tick signalled;          /* another party may know, unseen, that everything up to here is complete */
    bool is_gate;            /* holds no operations: stands for a wait on another party */
    bool closed;
    GList abandoned;  /* its link in the model's list, while it is closed and has unfinished operations */
    GQueue pending;   /* struct operation, oldest first */
    GQueue functions; /* struct host_function, oldest first; a timeline that has these has nothing else */
    struct timeline_history history;
    struct timeline_flags flags;
    struct timeline_progress progress;
};

struct clock_entry {
    struct timeline *timeline;
    tick tick;
};

/* Sorted by timeline. Finished entries are dropped, so its size follows the work in flight. */
struct tick_vector {
    struct clock_entry *entries;
    unsigned count, capacity;
    unsigned advanced; /* where the last advance was, which is likely where the next will be */
};

/* What a wide clock knew at one time. Those who learn it from there share it, and copy nothing. */
struct snapshot {
    struct tick_vector ticks;
    unsigned references;
    /* Each knows all that the earlier ones of its line do. The line counts its generations. */
    uint64_t *line, generation;
};

struct clock {
    struct tick_vector own;
    struct snapshot *shared; /* or NULL */
    struct past *past;       /* as last asked for, unless the clock has learned more since */
};

/* What operations come after, apart from the earlier ones of their own timeline. Those in a row share one. */
struct past {
    struct clock clock;
    const struct timeline *timeline;
    unsigned references;
    struct clock_entry entries[];
};

void clock_clear(struct clock *clock);
/* The same, but it keeps its room. */
void clock_empty(struct clock *clock);
/* Drops finished entries of its own. For a clock that is read whole more often than it grows. */
void clock_prune(struct clock *clock);
/* Also moves them into a snapshot if they are many. For a clock that others are about to join or copy. */
void clock_share(struct clock *clock);
/* Everything in it is now complete, which spares those that share its snapshot a look at that. */
void clock_settle(const struct clock *clock);

void clock_advance(struct clock *clock, struct timeline *timeline, tick tick);
void clock_join(struct clock *clock, const struct clock *other);
void clock_copy(struct clock *clock, const struct clock *other);

/* A new reference, for the next operation on `timeline`. */
struct past *clock_past(struct clock *clock, const struct timeline *timeline);
void past_unref(struct past *past);

static inline struct past *past_ref(struct past *past)
{
    past->references++;
    return past;
}

bool clock_is_complete(const struct clock *clock);
bool clock_holds_gate(const struct clock *clock);

/* The newest tick of `timeline` that is sure to complete before work at `clock` starts. */
tick clock_knows(const struct clock *clock, const struct timeline *timeline);

/* Entries may be finished, and a timeline may come twice. */
static inline unsigned clock_width(const struct clock *clock)
{
    return clock->own.count + (clock->shared ? clock->shared->ticks.count : 0);
}

static inline const struct clock_entry *clock_entry_at(const struct clock *clock, unsigned index)
{
    unsigned shared = clock_width(clock) - clock->own.count;

    return index < shared ? &clock->shared->ticks.entries[index] : &clock->own.entries[index - shared];
}

/* The host has waited for it, if only by a call that does not promise to. */
static inline bool was_awaited(const struct timeline *timeline, tick tick)
{
    return tick <= MAX(timeline->done, timeline->waited.tick);
}

static inline bool entry_is_unfinished(const struct clock_entry *entry)
{
    return entry->tick > entry->timeline->done;
}

#endif
