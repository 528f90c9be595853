/*
 * One process's work on memory that it shares through IPC, and what orders that work with other processes'.
 * Processes of one host have no common stamps, but they do have a common clock. Times are in nanoseconds.
 */
#ifndef ANALYZER_FINDINGS_SHARED_WORK_H
#define ANALYZER_FINDINGS_SHARED_WORK_H

#include "analyzer/base/access.h"
#include "analyzer/symbols/symbols.h"

/* An interprocess event goes by the hash of its handle, which is odd, or by one of these. */
enum {
    ANY_EVENT = 0,   /* it is not known which, so it matches all */
    HIDDEN_LINK = 2, /* no event, but a flag, a collective or the like, whose other end is not known */
};

struct event_use {
    uint64_t event, time;
};

#define MOST_EVENT_USES 4

/* At most one for each event. Once they run out, the last is ANY_EVENT. */
struct event_uses {
    unsigned count;
    struct event_use at[MOST_EVENT_USES];
};

struct shared_operation {
    struct site site;
    const char *noun, *place;
    uint64_t queued;
    uint64_t seen_done;        /* by its own process; UINT64_MAX if never */
    struct event_uses waits;   /* the last that come before it */
    struct event_uses records; /* the first that come after it */
};

struct shared_access {
    uint64_t memory;      /* the hash of its handle */
    struct access access; /* counted from the start of the allocation */
    unsigned operation;
};

/* The host has seen a wait for an event end. */
struct observation {
    struct event_use wait;
    uint64_t time;
};

struct shared_work {
    GArray *operations;   /* struct shared_operation, in the order of their calls */
    GArray *accesses;     /* struct shared_access */
    GArray *observations; /* struct observation */
    GHashTable *relays;   /* events that it records behind a wait for another process */
    GStringChunk *places;
};

struct shared_work *shared_work_new(void);
void shared_work_free(struct shared_work *work);

/* Keeps the first time given for each event. */
void event_uses_add(struct event_uses *uses, struct event_use use);

#endif
