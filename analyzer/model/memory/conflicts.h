/* The accesses of unfinished operations, in a tree for each region, and the conflicts among them. */
#ifndef ANALYZER_MODEL_MEMORY_CONFLICTS_H
#define ANALYZER_MODEL_MEMORY_CONFLICTS_H

#include "analyzer/model/objects/operation.h"

/*
 * Adds a struct conflict for each access that is not ordered before `clock`, and takes the place of those
 * that this one makes redundant. `clock` is NULL if later operations have been placed already.
 */
void place_access(struct placed_access *placed, const struct clock *clock, GArray *conflicts);

void unplace_access(struct placed_access *placed);

/* Whether a placed access that `clock` does not cover may lie within the touch's reach. */
bool may_meet_rival(const struct operation *operation, const struct touch *touch, const struct clock *clock);

#endif
