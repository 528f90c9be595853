/* A cheap bound on an operation's bytes in a region, so that code is read only where two may meet. */
#ifndef ANALYZER_MODEL_MEMORY_REACH_H
#define ANALYZER_MODEL_MEMORY_REACH_H

#include "analyzer/model/objects/state.h"

/* Sets the touch's `low` and `high`, unless they are set. */
void find_reach(struct model *model, const struct operation *operation, struct touch *touch);

#endif
