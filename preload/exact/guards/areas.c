#include "preload/exact/guards/areas.h"

#include <string.h>

enum {
    MOST_AREAS = 16384
};

static struct area areas[MOST_AREAS]; /* by address */
static size_t area_count;

bool areas_exist(void)
{
    return load_relaxed(&area_count);
}

static size_t first_ending_after(uintptr_t address)
{
    size_t low = 0, high = area_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (areas[middle].bytes.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const struct area *areas_find(struct range bytes)
{
    size_t at = first_ending_after(bytes.start);

    return at < area_count && ranges_overlap(areas[at].bytes, bytes) ? &areas[at] : NULL;
}

void areas_remove(struct range bytes)
{
    for (const struct area *area; (area = areas_find(bytes));) {
        size_t at = area - areas;

        pages_release(area->bytes);
        store_relaxed(&area_count, area_count - 1);
        memmove(areas + at, areas + at + 1, (area_count - at) * sizeof *areas);
    }
}

bool areas_add(struct area area)
{
    areas_remove(area.bytes);
    if (area_count == MOST_AREAS)
        return false;

    size_t at = first_ending_after(area.bytes.start);
    memmove(areas + at + 1, areas + at, (area_count - at) * sizeof *areas);
    areas[at] = area;
    store_relaxed(&area_count, area_count + 1);
    return true;
}

void areas_mark_reachable(uintptr_t address)
{
    const struct area *area = areas_find((struct range){address, address + 1});

    if (area)
        areas[area - areas].is_reachable = true;
}
