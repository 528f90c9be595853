/* A batch of copies keeps to its stream's order as a whole. Its members run in any order. */
#ifndef ANALYZER_MODEL_ORDER_COPY_BATCHES_H
#define ANALYZER_MODEL_ORDER_COPY_BATCHES_H

#include "analyzer/model/order/ordering.h"

void copy_batches_init(struct model *model);
void copy_batches_clear(struct model *model);

static inline bool is_batch_member(const struct call *call)
{
    return call->head.record.op == TRACE_OP_COPY &&
           call->copy.flags & (TRACE_COPY_BEGINS_BATCH | TRACE_COPY_CONTINUES_BATCH);
}

/* Whether this operation is a member's reading of its source, which does not wait for the stream. */
bool is_early_read(const struct operation *operation);

void queue_batch_member(struct model *model, const struct step *step, struct wait *wait);

#endif
