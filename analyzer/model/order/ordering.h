/* CUDA's rules for streams, events and host waits. */
#ifndef ANALYZER_MODEL_ORDER_ORDERING_H
#define ANALYZER_MODEL_ORDER_ORDERING_H

#include "analyzer/model/objects/state.h"

/* What a call is known to have waited for when it returns. */
struct wait {
    struct clock guaranteed;
    struct clock usual; /* not promised: a hazard that only this hides is a note */
};

/* It holds nothing, not even room to be freed. */
static inline bool wait_is_empty(const struct wait *wait)
{
    return !wait->guaranteed.own.entries && !wait->guaranteed.shared && !wait->usual.own.entries &&
           !wait->usual.shared;
}

/* Before anything is queued: takes in what the default-stream rules put ahead of it. */
void stream_catch_up(struct stream *stream);

/* After the stream's clock has taken in another: lets its context know. */
void stream_publish(struct stream *stream);

void stream_wait_for(struct stream *stream, const struct clock *clock);

/* Queues the step's call as an operation on its stream. */
struct operation *stream_queue(struct model *model, const struct step *step);

/* Another party has been told that the work at `clock` is complete, and may pass that on unseen. */
void signal_completion(const struct clock *clock);

/* Makes `clock` what the step's event stands for. */
void record_event(struct model *model, const struct step *step, const struct clock *clock);

/* Notes what cannot be checked about it. */
void count_launch(struct model *model, const struct trace_launch *launch);

/* All later work of the context comes after `clock`. */
void context_wait_for(struct context *context, const struct clock *clock);

/* Applies a successful call's effect on order, and adds to `wait` what its return will prove. */
void order_call(struct model *model, const struct step *step, struct wait *wait);

/* Adds the clock of a stream or context to one half of a wait. */
void wait_for_clock(struct clock *awaited, struct clock *clock);

void finish_wait(struct model *model, struct wait *wait, struct site site);

#endif
