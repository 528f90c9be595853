#include "analyzer/model/regions.h"

/* Use of a region that ended longer ago than this many frees is no longer recognized. */
enum {
    MOST_ENDED = 1 << 16
};

static int compare_addresses(const void *a, const void *b, void *unused)
{
    (void)unused;
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static struct region *new_region(struct regions *regions, uint64_t start, uint64_t end,
                                 enum trace_memory_kind kind)
{
    struct region *region = g_new(struct region, 1);

    *region = (struct region){.start = start,
                              .end = end,
                              .kind = kind,
                              .device = -1,
                              .serial = ++regions->last_serial,
                              .references = 1};
    return region;
}

struct region *region_ref(struct region *region)
{
    region->references++;
    return region;
}

void region_unref(struct region *region)
{
    if (--region->references)
        return;
    if (region->users)
        g_ptr_array_unref(region->users);
    g_free(region);
}

void regions_init(struct regions *regions)
{
    *regions = (struct regions){
        .by_start = g_tree_new_full(compare_addresses, NULL, NULL, (GDestroyNotify)region_unref),
        .lowest = UINT64_MAX,
    };
    regions->unknown = new_region(regions, UINT64_MAX, 0, TRACE_MEMORY_UNKNOWN);
}

void regions_clear(struct regions *regions)
{
    g_tree_destroy(regions->by_start);
    g_queue_clear_full(&regions->ended, (GDestroyNotify)region_unref);
    region_unref(regions->unknown);
}

struct region *regions_first_in(struct regions *regions, uint64_t start, uint64_t end)
{
    GTreeNode *after = g_tree_upper_bound(regions->by_start, (void *)start);
    GTreeNode *before = after ? g_tree_node_previous(after) : g_tree_node_last(regions->by_start);
    struct region *region = before ? g_tree_node_value(before) : NULL;

    if (region && region->end > start)
        return region;
    region = after ? g_tree_node_value(after) : NULL;
    return region && region->start < end ? region : NULL;
}

struct region *regions_at(struct regions *regions, uint64_t address)
{
    struct region *region = regions->recent;

    if (address < regions->lowest || address >= regions->highest)
        return NULL;
    if (region && address >= region->start && address < region->end)
        return region;
    region = regions_first_in(regions, address, address + 1);
    if (region)
        regions->recent = region;
    return region;
}

static void remove_region(struct regions *regions, const struct region *region)
{
    regions->recent = NULL;
    g_tree_remove(regions->by_start, (void *)region->start);
}

struct region *regions_add(struct regions *regions, uint64_t start, uint64_t size,
                           enum trace_memory_kind kind)
{
    uint64_t end = start + MIN(size, UINT64_MAX - start);
    struct region *region;

    while ((region = regions_first_in(regions, start, end)))
        remove_region(regions, region);
    region = new_region(regions, start, end, kind);
    regions->recent = NULL;
    regions->lowest = MIN(regions->lowest, start);
    regions->highest = MAX(regions->highest, end);
    g_tree_insert(regions->by_start, (void *)start, region);
    return region;
}

void regions_end(struct regions *regions, struct region *region, struct site site)
{
    region->life.fate = RELEASED;
    region->life.ended = site;
    g_queue_push_tail(&regions->ended, region_ref(region));
    if (regions->ended.length <= MOST_ENDED)
        return;

    struct region *oldest = g_queue_pop_head(&regions->ended);
    if (g_tree_lookup(regions->by_start, (void *)oldest->start) == oldest)
        remove_region(regions, oldest);
    region_unref(oldest);
}
