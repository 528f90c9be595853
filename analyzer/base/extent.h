/* A set of bytes: rows of one width, repeated along up to two strides. */
#ifndef ANALYZER_BASE_EXTENT_H
#define ANALYZER_BASE_EXTENT_H

#include <stdbool.h>
#include <stdint.h>

struct extent {
    uint64_t start, width;
    uint64_t rows, pitch;
    uint64_t slices, slice_pitch;
};

static inline struct extent extent_linear(uint64_t start, uint64_t width)
{
    return (struct extent){.start = start, .width = width, .rows = 1, .slices = 1};
}

/* Merges rows that touch. False if the extent is empty or runs past the last address. */
bool extent_normalize(struct extent *extent);

/* One past the last byte. This and the rest take normalized extents. */
static inline uint64_t extent_end(const struct extent *extent)
{
    return extent->start + (extent->slices - 1) * extent->slice_pitch + (extent->rows - 1) * extent->pitch +
           extent->width;
}

static inline bool extent_is_linear(const struct extent *extent)
{
    return extent->rows == 1 && extent->slices == 1;
}

/* True only if a byte in both was found; it goes to `shared`. */
bool extents_overlap(const struct extent *a, const struct extent *b, uint64_t *shared);

#define EXTENT_CLIP_PIECES 3

/* The part in [start, end) of an extent of one slice: a cut row, whole rows, a cut row. Gives the count. */
unsigned extent_clip(const struct extent *extent, uint64_t start, uint64_t end,
                     struct extent pieces[EXTENT_CLIP_PIECES]);

/* May miss a strided extent inside another, but is never wrongly true. */
bool extent_covers(const struct extent *outer, const struct extent *inner);

#endif
