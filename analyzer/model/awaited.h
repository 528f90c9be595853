/* Which queued work keeps a call from returning, or a query from succeeding. */
#ifndef ANALYZER_MODEL_AWAITED_H
#define ANALYZER_MODEL_AWAITED_H

#include "analyzer/model/model.h"

struct awaited {
    struct clock clock;
    bool is_certain; /* the call is there to wait; others only may have to */

    /* Host functions have no tick, so clocks miss those that are last in their streams. */
    const struct context *context; /* if it waits for all of one */
    struct clock_entry streams[2]; /* its own, and the one that this last waited for */
};

/* Adds to `awaited`. For a call that has had no effect on the model yet. */
void awaited_add(struct awaited *awaited, const struct model *model, const struct step *step);

/* For what was put into a stream when the model's tick was `place.tick`. */
bool awaited_covers(const struct awaited *awaited, const struct context *context, struct clock_entry place);

#endif
