/* Kernels that wait for a flag in memory, and so hold back the work behind them. For adhoc_sync.c. */
#ifndef ANALYZER_MODEL_ORDER_POLLING_KERNELS_H
#define ANALYZER_MODEL_ORDER_POLLING_KERNELS_H

#include "analyzer/model/objects/state.h"

struct poller {
    const struct timeline *timeline; /* NULL if there is none */
    struct moment launch;
};

/* An unfinished one that is `held` or comes before it on any stream, and not before `other`, which may be
 * NULL. */
struct poller poller_before(struct model *model, const struct operation *held, const struct operation *other);

#endif
