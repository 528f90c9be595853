/* An intrusive interval tree: a treap that knows the furthest end below each node. */
#ifndef ANALYZER_BASE_INTERVALS_H
#define ANALYZER_BASE_INTERVALS_H

#include <stdbool.h>
#include <stdint.h>

/* Sorted by start, then end, then owner. The caller sets those three. */
struct interval {
    uint64_t start, end;
    uint64_t furthest;
    struct interval *below[2], *above;
    uint32_t owner;
    uint32_t priority : 31;
    /* For a caller's own summary of a subtree: it sets this, and the tree clears it when nodes come in. */
    uint32_t is_summarized : 1;
};

void intervals_insert(struct interval **root, struct interval *interval);
void intervals_remove(struct interval **root, struct interval *interval);
/* Faster than both together. The two are twins. */
void intervals_replace(struct interval **root, struct interval *old, struct interval *interval);

static inline bool intervals_are_twins(const struct interval *a, const struct interval *b)
{
    return a->start == b->start && a->end == b->end && a->owner == b->owner;
}

/* The twin that came in last, or NULL. */
struct interval *intervals_twin(struct interval *root, const struct interval *interval);

/* Those that meet [start, end), in order, and then NULL. Others may be removed between two steps. */
struct interval *intervals_first(struct interval *root, uint64_t start, uint64_t end);
struct interval *intervals_next(struct interval *interval, uint64_t start, uint64_t end);

#endif
