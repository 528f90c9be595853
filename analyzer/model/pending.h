/*
 * The operations whose completion the host has not seen, and the conflicts among them. Each region
 * knows which timelines use it; accesses are worked out only when two of those are unordered.
 */
#ifndef ANALYZER_MODEL_PENDING_H
#define ANALYZER_MODEL_PENDING_H

#include "analyzer/model/model.h"

/* Gives the step's call the next tick on `timeline`, to start after `clock`, and advances the clock. */
struct operation *pending_add(struct model *model, const struct step *step, struct timeline *timeline,
                              struct clock *clock);

/* The host has seen everything at `clock` complete. */
void pending_complete(struct model *model, const struct clock *clock);

void pending_clear(struct model *model);

/* The newest unfinished operation that was given a pointer into `region`, or NULL. */
struct operation *pending_user_of(const struct region *region);

#endif
