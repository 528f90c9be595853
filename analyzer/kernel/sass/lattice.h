/* Sets of bytes with many strides, and their union as few extents. */
#ifndef ANALYZER_KERNEL_SASS_LATTICE_H
#define ANALYZER_KERNEL_SASS_LATTICE_H

#include "analyzer/base/extent.h"
#include "analyzer/kernel/sass/box.h"

#include <glib.h>

/* No buffer is this large, so an address this far from its pointer is not believed. */
#define FARTHEST (INT64_C(1) << 40)

enum {
    MOST_REPEATS = MOST_VARIABLES + 1
};

struct repeat {
    uint64_t stride, count;
};

struct lattice {
    uint64_t start, width;
    unsigned depth;
    struct repeat repeats[MOST_REPEATS]; /* by rising stride */
};

/* Makes `count` copies, `stride` apart. The depth must be below MOST_REPEATS. */
void lattice_repeat(struct lattice *lattice, int64_t stride, uint64_t count);

bool lattices_have_same_shape(const struct lattice *a, const struct lattice *b);

uint64_t lattice_end(const struct lattice *lattice);

/* From the first byte of any of them to the last. */
struct extent lattices_hull(const GArray *lattices);

/*
 * Appends up to `limit` normalized extents, all inside the union of `lattices`, which it reorders.
 * True if they are the whole union.
 */
bool lattices_to_extents(GArray *lattices, unsigned limit, GArray *extents);

#endif
