/* A bound on several extents: the bytes of [start, end), and of that range moved by any multiple of `period`.
 */
#ifndef ANALYZER_BASE_COLUMNS_H
#define ANALYZER_BASE_COLUMNS_H

#include "analyzer/base/extent.h"

struct columns {
    uint64_t start, end;
    uint64_t period; /* 0 if the range does not repeat */
};

struct columns columns_of(const struct extent *extent);
struct columns columns_join(struct columns a, struct columns b);

/* False only if they share no byte. */
bool columns_may_meet(struct columns a, struct columns b);

#endif
