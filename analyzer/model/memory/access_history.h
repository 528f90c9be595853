/* Which timelines use a region. Accesses are worked out and placed only when two of those are unordered. */
#ifndef ANALYZER_MODEL_MEMORY_ACCESS_HISTORY_H
#define ANALYZER_MODEL_MEMORY_ACCESS_HISTORY_H

#include "analyzer/model/objects/state.h"

/* For a new operation that starts after `clock`. Conflicts go to the model's scratch array. */
void users_add(struct model *model, struct operation *operation, struct touch *touch,
               const struct clock *clock);

/* For a finished or forgotten operation, while its accesses are still placed. */
void users_remove(const struct operation *operation, struct touch *touch);

/* The newest unfinished operation that was given a pointer into `region`, or NULL. */
struct operation *pending_user_of(const struct region *region);

/* The same for each timeline that has one. */
GPtrArray *pending_users_of(const struct region *region);

#endif
