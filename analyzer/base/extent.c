#include "analyzer/base/extent.h"

#include <glib.h>
#include <string.h>

/* Two strided extents are compared row by row, up to this many. */
enum {
    MOST_STEPS = 1 << 22
};

static bool add_span(uint64_t *end, uint64_t count, uint64_t stride)
{
    uint64_t span;

    return !__builtin_mul_overflow(count - 1, stride, &span) && !__builtin_add_overflow(*end, span, end);
}

bool extent_normalize(struct extent *extent)
{
    uint64_t end;

    if (extent_is_linear(extent)) {
        extent->pitch = extent->slice_pitch = 0;
        return extent->width && extent->start + extent->width > extent->start;
    }
    if (!extent->width || !extent->rows || !extent->slices ||
        __builtin_add_overflow(extent->start, extent->width, &end) ||
        !add_span(&end, extent->rows, extent->pitch) || !add_span(&end, extent->slices, extent->slice_pitch))
        return false;

    for (int dimension = 0; dimension < 2 && (extent->rows == 1 || extent->pitch <= extent->width);
         dimension++) {
        extent->width += (extent->rows - 1) * extent->pitch;
        extent->rows = extent->slices;
        extent->pitch = extent->slice_pitch;
        extent->slices = 1;
    }
    if (extent->slices > 1 && extent->slice_pitch == extent->rows * extent->pitch) {
        extent->rows *= extent->slices;
        extent->slices = 1;
    }
    if (extent->rows == 1)
        extent->pitch = 0;
    if (extent->slices == 1 || !extent->slice_pitch) {
        extent->slices = 1;
        extent->slice_pitch = 0;
    }
    return true;
}

/* The first of `count` pieces, `stride` apart and `size` long, that ends after `address`. */
static uint64_t first_reaching(uint64_t start, uint64_t size, uint64_t stride, uint64_t count,
                               uint64_t address)
{
    if (start + size > address)
        return 0;
    return stride ? MIN((address - start - size) / stride + 1, count) : count;
}

static uint64_t first_slice_reaching(const struct extent *extent, uint64_t address)
{
    uint64_t slice_size = (extent->rows - 1) * extent->pitch + extent->width;

    return first_reaching(extent->start, slice_size, extent->slice_pitch, extent->slices, address);
}

static bool touches_range(const struct extent *extent, uint64_t start, uint64_t end, uint64_t *shared,
                          long *steps)
{
    for (uint64_t slice = first_slice_reaching(extent, start); slice < extent->slices && --*steps > 0;
         slice++) {
        uint64_t base = extent->start + slice * extent->slice_pitch;

        if (base >= end)
            break;

        uint64_t row =
            base + extent->pitch * first_reaching(base, extent->width, extent->pitch, extent->rows, start);
        if (row < end) {
            *shared = MAX(row, start);
            return true;
        }
    }
    return false;
}

bool extents_overlap(const struct extent *a, const struct extent *b, uint64_t *shared)
{
    if (a->rows * a->slices > b->rows * b->slices)
        return extents_overlap(b, a, shared);

    /* With equal pitches the pattern repeats, so the first rows that meet decide. */
    bool repeats = a->pitch == b->pitch && a->slices == 1 && b->slices == 1;
    long steps = repeats ? 8 : MOST_STEPS;
    uint64_t end = extent_end(b);

    for (uint64_t slice = first_slice_reaching(a, b->start); slice < a->slices && steps > 0; slice++) {
        uint64_t base = a->start + slice * a->slice_pitch;

        if (base >= end)
            break;
        for (uint64_t row = first_reaching(base, a->width, a->pitch, a->rows, b->start); row < a->rows;
             row++) {
            uint64_t start = base + row * a->pitch;

            if (start >= end || --steps <= 0)
                break;
            if (touches_range(b, start, start + a->width, shared, &steps))
                return true;
        }
    }
    return false;
}

unsigned extent_clip(const struct extent *extent, uint64_t start, uint64_t end,
                     struct extent pieces[EXTENT_CLIP_PIECES])
{
    uint64_t row = first_reaching(extent->start, extent->width, extent->pitch, extent->rows, start);
    uint64_t first_cut = first_reaching(extent->start, extent->width, extent->pitch, extent->rows, end);
    unsigned count = 0;

    while (row < extent->rows && extent->start + row * extent->pitch < end) {
        uint64_t base = extent->start + row * extent->pitch, from = MAX(base, start);
        struct extent *piece = &pieces[count++];

        *piece = extent_linear(from, MIN(base + extent->width, end) - from);
        if (from == base && row + 1 < first_cut) {
            piece->rows = first_cut - row;
            piece->pitch = extent->pitch;
        }
        row += piece->rows;
    }
    return count;
}

bool extent_covers(const struct extent *outer, const struct extent *inner)
{
    if (extent_is_linear(outer))
        return outer->start <= inner->start && extent_end(inner) <= extent_end(outer);
    return memcmp(outer, inner, sizeof *outer) == 0;
}
