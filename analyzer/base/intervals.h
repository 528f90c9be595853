/* An intrusive interval tree: a treap that knows the furthest end below each node. */
#ifndef ANALYZER_BASE_INTERVALS_H
#define ANALYZER_BASE_INTERVALS_H

#include <glib.h>
#include <stdint.h>

struct interval {
    uint64_t start, end;
    uint64_t furthest;
    struct interval *below[2];
};

void intervals_insert(struct interval **root, struct interval *interval);
void intervals_remove(struct interval **root, struct interval *interval);

/* Appends every interval that meets [start, end) to `found`. */
void intervals_find(struct interval *root, uint64_t start, uint64_t end, GPtrArray *found);

#endif
