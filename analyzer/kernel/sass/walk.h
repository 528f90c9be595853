/* Follows the threads of one box from the entry to their exits. */
#ifndef ANALYZER_KERNEL_SASS_WALK_H
#define ANALYZER_KERNEL_SASS_WALK_H

#include "analyzer/kernel/sass/machine.h"

struct walker;

struct walk {
    bool stops_at_boundary; /* give up at a branch outside loops that one split would settle */
    bool stops_at_table;    /* the same at a table of pointers */
    uint64_t patience;      /* steps after which loops are summarized, not followed */

    bool finished;
    struct doubt wanted_split;
    uint64_t steps;
};

struct walker *walker_new(const struct graph *graph, const struct layout *layout, struct arguments *arguments,
                          struct access_set *ledger);
void walker_free(struct walker *walker);

void walker_walk(struct walker *walker, const struct box *box, struct walk *walk);

#endif
