/* How sure it is that the two accesses of a conflict touch the same bytes. */
#ifndef ANALYZER_MODEL_MEMORY_OVERLAP_H
#define ANALYZER_MODEL_MEMORY_OVERLAP_H

#include "analyzer/model/objects/state.h"

enum overlap {
    OVERLAP_HARMLESS,       /* if they do, neither disturbs the other */
    OVERLAP_UNKNOWN,        /* they lie in one tensor or allocation, and no more is known */
    OVERLAP_UNKNOWN_MEMORY, /* outside known allocations, where the device runtime may keep order itself */
    OVERLAP_LIKELY,         /* one's pointer is the other's, or lies in its range */
    OVERLAP_PROVEN,
};

enum overlap overlap_of(struct model *model, const struct conflict *conflict);

/* Whether the access is unproven and its pointer may be junk from an earlier launch. */
bool may_be_leftover(const struct model *model, const struct placed_access *placed);

/* The best-founded access of an operation to `region`, or NULL if it may have none. */
const struct placed_access *access_to(struct model *model, struct operation *operation,
                                      const struct region *region);

#endif
