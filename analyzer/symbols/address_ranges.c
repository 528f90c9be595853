#include "analyzer/symbols/address_ranges.h"

#include "analyzer/base/compare.h"

GArray *ranges_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct range));
}

void ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t owner)
{
    struct range range = {start, end, owner};

    /* The linker leaves the functions that it discarded at address 0. */
    if (start && start < end)
        g_array_append_val(ranges, range);
}

static int compare_starts(const void *left, const void *right)
{
    const struct range *a = left, *b = right;

    return COMPARE(a->start, b->start);
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_starts);
}

const struct range *ranges_find(const GArray *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->len;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (g_array_index(ranges, struct range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }

    const struct range *range = low ? &g_array_index(ranges, struct range, low - 1) : NULL;
    return range && address < range->end ? range : NULL;
}
