/* Which queued work keeps a call from returning, or a query from succeeding. */
#ifndef ANALYZER_MODEL_ORDER_AWAITED_H
#define ANALYZER_MODEL_ORDER_AWAITED_H

#include "analyzer/model/objects/state.h"

struct awaited {
    struct clock clock;
    bool is_certain; /* the call is there to wait; others only may have to */
};

/* Adds to `awaited`. For a call that has had no effect on the model yet. */
void awaited_add(struct awaited *awaited, const struct model *model, const struct step *step);

/* Adds all that the stream's next work will come after. */
void awaited_add_turn(struct awaited *awaited, const struct stream *stream);

/* Whether work that is queued on the stream now would come after that tick. */
bool stream_waits_for(const struct stream *stream, const struct timeline *timeline, tick tick);

/* A loop may poll several things in turn, and frameworks select a device around each query. */
static inline bool fits_in_polling_loop(enum trace_op op)
{
    return op == TRACE_OP_STREAM_QUERY || op == TRACE_OP_EVENT_QUERY || op == TRACE_OP_SET_DEVICE ||
           op == TRACE_OP_CONTEXT_SELECT || op == TRACE_OP_OTHER;
}

#endif
