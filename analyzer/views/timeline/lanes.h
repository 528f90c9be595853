/* Spreads spans that overlap over lanes, so that those in one lane nest. */
#ifndef ANALYZER_VIEWS_TIMELINE_LANES_H
#define ANALYZER_VIEWS_TIMELINE_LANES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* More would make a track too tall to read. */
enum {
    MOST_LANES = 16,
    DEEPEST_NESTING = 32
};

GArray *lanes_new(void);

/* False if there is no room; `lane` is then one that exists. Adds at most one lane. */
bool lanes_place(GArray *lanes, uint64_t start, uint64_t end, unsigned *lane);

#endif
