#include "analyzer/model/objects/allocations.h"

#include "analyzer/base/hash.h"

/* Use of a region that ended longer ago than this many frees is no longer recognized. */
enum {
    MOST_ENDED = 1 << 16
};

static struct region *new_region(struct regions *regions, uint64_t start, uint64_t end,
                                 enum trace_memory_kind kind)
{
    struct region *region = g_new(struct region, 1);

    *region = (struct region){.interval = {.start = start, .end = end},
                              .start = start,
                              .end = end,
                              .kind = kind,
                              .device = -1,
                              .serial = ++regions->last_serial,
                              .references = 1};
    return region;
}

void region_unref(struct region *region)
{
    if (--region->references)
        return;
    for (struct region_user *user; (user = region->users); g_free(user))
        region->users = user->next;
    g_free(region);
}

void regions_init(struct regions *regions)
{
    *regions = (struct regions){.lowest = UINT64_MAX};
    regions->unknown = new_region(regions, UINT64_MAX, 0, TRACE_MEMORY_UNKNOWN);
}

static void remove_region(struct regions *regions, struct region *region)
{
    intervals_remove(&regions->tree, &region->interval);
    region->is_listed = false;
    region_unref(region);
}

void regions_clear(struct regions *regions)
{
    while (regions->tree)
        remove_region(regions, (struct region *)regions->tree);
    for (size_t i = 0; i < G_N_ELEMENTS(regions->recent); i++)
        g_clear_pointer(&regions->recent[i], region_unref);
    g_queue_clear_full(&regions->ended, (GDestroyNotify)region_unref);
    region_unref(regions->unknown);
}

struct region *regions_first_in(struct regions *regions, uint64_t start, uint64_t end)
{
    return (struct region *)intervals_first(regions->tree, start, end);
}

struct region *regions_at(struct regions *regions, uint64_t address)
{
    if (address < regions->lowest || address >= regions->highest)
        return NULL;

    struct region **recent = &regions->recent[hash_to_bits(address, RECENT_REGION_BITS)], *region = *recent;
    if (region && region->is_listed && address >= region->start && address < region->end)
        return region;
    region = regions_first_in(regions, address, address + 1);
    if (region) {
        g_clear_pointer(recent, region_unref);
        *recent = region_ref(region);
    }
    return region;
}

struct region *regions_add(struct regions *regions, uint64_t start, uint64_t size,
                           enum trace_memory_kind kind)
{
    uint64_t end = start + MIN(size, UINT64_MAX - start);
    struct region *region;

    while ((region = regions_first_in(regions, start, end)))
        remove_region(regions, region);
    region = new_region(regions, start, end, kind);
    region->is_listed = true;
    regions->lowest = MIN(regions->lowest, start);
    regions->highest = MAX(regions->highest, end);
    intervals_insert(&regions->tree, &region->interval);
    return region;
}

void regions_end(struct regions *regions, struct region *region, struct site site)
{
    region->lifetime.state = RELEASED;
    region->lifetime.ended = site;
    g_queue_push_tail(&regions->ended, region_ref(region));
    if (regions->ended.length <= MOST_ENDED)
        return;

    struct region *oldest = g_queue_pop_head(&regions->ended);
    if (oldest->is_listed) {
        oldest->references--; /* the tree holds another */
        remove_region(regions, oldest);
    } else {
        region_unref(oldest);
    }
}
