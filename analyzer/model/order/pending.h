/* The operations whose completion the host has not seen. */
#ifndef ANALYZER_MODEL_ORDER_PENDING_H
#define ANALYZER_MODEL_ORDER_PENDING_H

#include "analyzer/model/model.h"

/* Past either, the oldest unfinished operations are forgotten, and the report says so if it matters. */
#define MOST_PENDING_BYTES       ((size_t)96 << 20)
#define MOST_ABANDONED_TIMELINES 4096

/* Gives the step's call the next tick on `timeline`, to start after `clock`, and advances the clock. */
struct operation *pending_add(struct model *model, const struct step *step, struct timeline *timeline,
                              struct clock *clock);

/* The host has seen everything at `clock` complete. */
void pending_complete(struct model *model, const struct clock *clock);

void pending_clear(struct model *model);

/* The newest unfinished operation that was given a pointer into `region`, or NULL. */
struct operation *pending_user_of(const struct region *region);

#endif
