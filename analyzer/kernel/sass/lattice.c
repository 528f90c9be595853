#include "analyzer/kernel/sass/lattice.h"

#include <string.h>

enum {
    MOST_ROWS = 1 << 14, /* written out one by one to merge lattices of different shapes */
    MERGE_ROUNDS = 3,
    EXTENT_DEPTH = 2,
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static void remove_repeat(struct lattice *lattice, unsigned index)
{
    lattice->depth--;
    memmove(&lattice->repeats[index], &lattice->repeats[index + 1],
            (lattice->depth - index) * sizeof(struct repeat));
}

/* Absorbs each repeat that only lengthens the rows or a finer repeat. */
static void simplify(struct lattice *lattice)
{
    while (lattice->depth && lattice->repeats[0].stride <= lattice->width) {
        lattice->width += lattice->repeats[0].stride * (lattice->repeats[0].count - 1);
        remove_repeat(lattice, 0);
    }
    for (unsigned fine = 0; fine < lattice->depth; fine++)
        for (unsigned coarse = fine + 1; coarse < lattice->depth; coarse++) {
            struct repeat *inner = &lattice->repeats[fine], outer = lattice->repeats[coarse];

            if (outer.stride % inner->stride == 0 && outer.stride / inner->stride <= inner->count) {
                inner->count += outer.stride / inner->stride * (outer.count - 1);
                remove_repeat(lattice, coarse--);
            }
        }
}

void lattice_repeat(struct lattice *lattice, int64_t stride, uint64_t count)
{
    struct repeat repeat = {ABS(stride), count};

    if (!stride || count < 2)
        return;
    if (stride < 0)
        lattice->start -= repeat.stride * (count - 1);

    unsigned index = lattice->depth++;
    for (; index && lattice->repeats[index - 1].stride > repeat.stride; index--)
        lattice->repeats[index] = lattice->repeats[index - 1];
    lattice->repeats[index] = repeat;
    simplify(lattice);
}

static int compare_repeats(const struct lattice *a, const struct lattice *b)
{
    return a->depth != b->depth ? COMPARE(a->depth, b->depth)
                                : memcmp(a->repeats, b->repeats, a->depth * sizeof(struct repeat));
}

bool lattices_have_same_shape(const struct lattice *a, const struct lattice *b)
{
    return a->width == b->width && !compare_repeats(a, b);
}

static int by_repeats_and_start(const void *left, const void *right)
{
    const struct lattice *a = left, *b = right;
    int order = compare_repeats(a, b);

    return order ? order : COMPARE(a->start, b->start);
}

static int by_shape_and_start(const void *left, const void *right)
{
    const struct lattice *a = left, *b = right;

    return a->width != b->width ? COMPARE(a->width, b->width) : by_repeats_and_start(a, b);
}

static double row_count(const struct lattice *lattice)
{
    double rows = 1;

    for (unsigned i = 0; i < lattice->depth; i++)
        rows *= (double)lattice->repeats[i].count;
    return rows;
}

static int by_rows(const void *a, const void *b)
{
    return COMPARE(row_count(a), row_count(b));
}

static int by_falling_size(const void *left, const void *right)
{
    const struct lattice *a = left, *b = right;

    return COMPARE(row_count(b) * (double)b->width, row_count(a) * (double)a->width);
}

static struct lattice *items(const GArray *lattices)
{
    return (struct lattice *)lattices->data;
}

/* Joins lattices that have the same repeats and rows that touch. */
static void merge_neighbours(GArray *lattices)
{
    struct lattice *all = items(lattices);
    unsigned kept = 0;

    g_array_sort(lattices, by_repeats_and_start);
    for (unsigned i = 0; i < lattices->len;) {
        struct lattice merged = all[i++];

        for (; i < lattices->len && !compare_repeats(&merged, &all[i]) &&
               all[i].start <= merged.start + merged.width;
             i++)
            merged.width = MAX(merged.width, all[i].start + all[i].width - merged.start);
        simplify(&merged);
        all[kept++] = merged;
    }
    g_array_set_size(lattices, kept);
}

/* Turns evenly spaced lattices of one shape into a repeat, where the result is no deeper than `depth`. */
static void merge_progressions(GArray *lattices, unsigned depth, unsigned shortest)
{
    struct lattice *all = items(lattices);
    unsigned kept = 0;

    g_array_sort(lattices, by_shape_and_start);
    for (unsigned i = 0, count; i < lattices->len; i += count) {
        struct lattice merged = all[i];
        uint64_t stride = i + 1 < lattices->len ? all[i + 1].start - merged.start : 0;

        count = 1;
        while (merged.depth < depth && i + count < lattices->len &&
               lattices_have_same_shape(&merged, &all[i + count]) &&
               all[i + count].start == merged.start + count * stride)
            count++;
        if (count < shortest)
            count = 1;
        lattice_repeat(&merged, (int64_t)stride, count);
        all[kept++] = merged;
    }
    g_array_set_size(lattices, kept);
}

uint64_t lattice_end(const struct lattice *lattice)
{
    uint64_t end = lattice->start + lattice->width;

    for (unsigned i = 0; i < lattice->depth; i++)
        end += lattice->repeats[i].stride * (lattice->repeats[i].count - 1);
    return end;
}

struct extent lattices_hull(const GArray *lattices)
{
    uint64_t start = UINT64_MAX, end = 0;

    for (unsigned i = 0; i < lattices->len; i++) {
        start = MIN(start, items(lattices)[i].start);
        end = MAX(end, lattice_end(&items(lattices)[i]));
    }
    return extent_linear(start, end - start);
}

static void remove_covered(GArray *lattices)
{
    struct lattice *all = items(lattices);
    unsigned linear = 0;

    /* The first pass may make lattices linear; after the second those are in front, sorted and apart. */
    merge_neighbours(lattices);
    merge_neighbours(lattices);
    while (linear < lattices->len && !all[linear].depth &&
           (!linear || all[linear].start > all[linear - 1].start))
        linear++;

    unsigned kept = linear;
    for (unsigned i = linear; i < lattices->len; i++) {
        unsigned low = 0, high = linear;

        while (low < high) {
            unsigned middle = (low + high) / 2;

            if (all[middle].start <= all[i].start)
                low = middle + 1;
            else
                high = middle;
        }
        if (!low || lattice_end(&all[i]) > lattice_end(&all[low - 1]))
            all[kept++] = all[i];
    }
    g_array_set_size(lattices, kept);
}

/* Appends the copies that make up the repeats beyond `depth`, as many as `room` allows. */
static bool unroll(struct lattice lattice, unsigned depth, GArray *parts, unsigned *room)
{
    if (!*room)
        return false;
    if (lattice.depth <= depth) {
        g_array_append_val(parts, lattice);
        --*room;
        return true;
    }

    struct repeat outer = lattice.repeats[--lattice.depth];
    for (uint64_t i = 0; i < outer.count; i++, lattice.start += outer.stride)
        if (!unroll(lattice, depth, parts, room))
            return false;
    return true;
}

static void unroll_small_lattices(GArray *lattices)
{
    unsigned room = MOST_ROWS;

    g_array_sort(lattices, by_rows);
    for (unsigned i = 0, count = lattices->len; i < count && row_count(&items(lattices)[i]) <= room; i++)
        if (items(lattices)[i].depth) {
            unroll(items(lattices)[i], 0, lattices, &room);
            items(lattices)[i].depth = 0;
        }
}

bool lattices_to_extents(GArray *lattices, unsigned limit, GArray *extents)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct lattice));
    bool whole = true;

    remove_covered(lattices);
    for (unsigned round = 0; round < MERGE_ROUNDS && lattices->len > 1; round++) {
        merge_progressions(lattices, MOST_REPEATS, 3);
        remove_covered(lattices);
    }
    if (lattices->len > 1) {
        unroll_small_lattices(lattices);
        remove_covered(lattices);
        for (unsigned round = 0; round < EXTENT_DEPTH; round++)
            merge_progressions(lattices, EXTENT_DEPTH, 2);
    }

    g_array_sort(lattices, by_falling_size);
    for (unsigned i = 0; i < lattices->len && whole; i++)
        whole = unroll(items(lattices)[i], EXTENT_DEPTH, parts, &limit);
    for (unsigned i = 0; i < parts->len; i++) {
        const struct lattice *part = &items(parts)[i];
        struct repeat once = {0, 1};
        struct repeat rows = part->depth > 0 ? part->repeats[0] : once,
                      slices = part->depth > 1 ? part->repeats[1] : once;
        struct extent extent = {part->start, part->width,  rows.count,
                                rows.stride, slices.count, slices.stride};

        if (extent_normalize(&extent))
            g_array_append_val(extents, extent);
        else
            whole = false;
    }
    return whole;
}
