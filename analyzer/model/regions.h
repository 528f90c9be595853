/* Allocations by address. Ended ones stay until their addresses are reused. */
#ifndef ANALYZER_MODEL_REGIONS_H
#define ANALYZER_MODEL_REGIONS_H

#include "analyzer/base/intervals.h"
#include "analyzer/model/objects.h"

/* Counted references: unfinished operations keep the regions that they use. */
struct region {
    struct life life;
    uint64_t start, end;
    enum trace_memory_kind kind;
    int device; /* -1 for host and managed memory, or if unknown */
    bool sync_memops;
    uint64_t serial; /* never reused */
    unsigned references;
    GPtrArray *users;          /* struct region_user, kept by conflicts.c */
    struct interval *accesses; /* of unfinished operations */
};

struct regions {
    GTree *by_start;
    GQueue ended;
    uint64_t lowest, highest, last_serial;
    struct region *recent;
    struct region *unknown; /* spans what copies show to be CUDA memory, though no recorded call made it */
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

struct region *region_ref(struct region *region);
void region_unref(struct region *region);

static inline bool region_is_alive(const struct region *region)
{
    return region && fate_of(&region->life) == ALIVE;
}

static inline bool region_is_on_host(const struct region *region)
{
    return region->kind == TRACE_MEMORY_PINNED || region->kind == TRACE_MEMORY_REGISTERED;
}

#endif
