/* In a process that holds several ranks of one communicator, a collective orders work between their GPUs. */
#ifndef ANALYZER_MODEL_ORDER_LOCAL_RANKS_H
#define ANALYZER_MODEL_ORDER_LOCAL_RANKS_H

#include "analyzer/model/objects/state.h"

/* An unfinished collective ahead of `held` that the GPU of `other` may take part in; or NULL. */
const struct operation *collective_between(const struct model *model, const struct operation *other,
                                           const struct operation *held);

/* Whether a collective is queued behind it. */
bool precedes_collective(const struct model *model, const struct operation *operation);

#endif
