/* Allocations by address. Ended ones stay until their addresses are reused. */
#ifndef ANALYZER_MODEL_OBJECTS_ALLOCATIONS_H
#define ANALYZER_MODEL_OBJECTS_ALLOCATIONS_H

#include "analyzer/base/extent.h"
#include "analyzer/base/intervals.h"
#include "analyzer/model/objects/objects.h"

/* One timeline's use of one region. */
struct region_user {
    struct region_user *next;
    struct timeline *timeline;
    tick latest;
    struct operation *newest; /* NULL once forgotten */
    GQueue unplaced;          /* struct touch: operations whose accesses are not in the tree yet */
};

/* Counted references: unfinished operations keep the regions that they use. */
struct region {
    struct interval interval; /* first, so that one converts to the other */
    struct lifetime lifetime;
    uint64_t start, end;
    bool is_listed; /* its addresses have not been given to another */
    enum trace_memory_kind kind;
    int device; /* -1 for host and managed memory, or if unknown */
    bool sync_memops;
    uint64_t physical;                  /* the handle behind a mapping, or 0 */
    unsigned reopened;                  /* an IPC mapping outlasts so many closes */
    const struct context *pool_context; /* where pool memory, which belongs to none, was allocated */
    uint64_t serial;                    /* never reused */
    unsigned references;

    /* What unfinished operations do here, kept by access_history.c and conflicts.c. */
    bool has_forgotten_uses;
    struct region_user *users;
    GQueue crowd; /* struct touch: those that came while there were too many users to ask each */
    struct interval *accesses, *implied_bounds;
};

enum {
    RECENT_REGION_BITS = 12
};

struct regions {
    struct interval *tree;
    GQueue ended;
    uint64_t lowest, highest, last_serial;
    struct region *unknown; /* spans what copies show to be CUDA memory, though no recorded call made it */
    struct region *recent[1 << RECENT_REGION_BITS]; /* references, by a hash of the address asked for */
};

void regions_init(struct regions *regions);
void regions_clear(struct regions *regions);

/* Replaces whatever was there. */
struct region *regions_add(struct regions *regions, uint64_t start, uint64_t size,
                           enum trace_memory_kind kind);
void regions_end(struct regions *regions, struct region *region, struct site site);

/* Alive or ended; NULL if there is none. */
struct region *regions_at(struct regions *regions, uint64_t address);
/* The first that has a byte in [start, end). */
struct region *regions_first_in(struct regions *regions, uint64_t start, uint64_t end);

static inline struct region *region_ref(struct region *region)
{
    region->references++;
    return region;
}

void region_unref(struct region *region);

static inline bool region_is_alive(const struct region *region)
{
    return region && state_of(&region->lifetime) == ALIVE;
}

static inline bool region_is_on_host(const struct region *region)
{
    return region->kind == TRACE_MEMORY_PINNED || region->kind == TRACE_MEMORY_REGISTERED;
}

static inline struct extent region_bytes(const struct region *region)
{
    return extent_linear(region->start, region->end - region->start);
}

#endif
