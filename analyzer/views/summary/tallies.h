/* Running totals under keys, which become rows of JSON. */
#ifndef ANALYZER_VIEWS_SUMMARY_TALLIES_H
#define ANALYZER_VIEWS_SUMMARY_TALLIES_H

#include "analyzer/base/table.h"

#include <jansson.h>

enum figure {
    FIGURE_COUNT,
    FIGURE_CALLS,
    FIGURE_FAILED,
    FIGURE_LAUNCHES,
    FIGURE_COPIES,
    FIGURE_BYTES,
    FIGURE_TIME, /* in nanoseconds, as is the next */
    FIGURE_LONGEST,
    FIGURE_END
};

struct tally {
    json_t *row;      /* what it stands for; NULL in a new one */
    const char *name; /* the one in the row, for what the program can rename */
    uint64_t figures[FIGURE_END];
};

struct tallies {
    struct table by_key;
    GPtrArray *list;
};

struct tallies tallies_new(void);
void tallies_clear(struct tallies *tallies);

struct tally *tally_for(struct tallies *tallies, uint64_t key);
void tally_add(struct tally *tally, enum figure figure, uint64_t amount);

/*
 * The rows with the `figures` added, a list that FIGURE_END ends. Equal rows merge. They come by the figure
 * `order`, largest first, or for FIGURE_END as they appeared.
 */
json_t *tallies_rows(struct tallies *tallies, const enum figure *figures, enum figure order);

#define FIGURES(...) ((const enum figure[]){__VA_ARGS__, FIGURE_END})

#endif
