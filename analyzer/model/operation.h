/* A kernel, copy or memset, from when it is queued until the host has seen it complete. */
#ifndef ANALYZER_MODEL_OPERATION_H
#define ANALYZER_MODEL_OPERATION_H

#include "analyzer/base/access.h"
#include "analyzer/model/regions.h"

/* A region that an operation was given a pointer into. */
struct touch {
    GList link; /* in its user's list of unresolved touches */
    struct region_user *user;
    struct region *region;
};

struct placed_access {
    struct interval interval; /* first, so that one converts to the other */
    struct access access;
    struct operation *operation;
    struct region *region;
    bool in_tree;
};

struct operation {
    GList link; /* in its timeline's pending list */
    tick tick;
    struct timeline *timeline;
    struct stream_label stream;
    struct site site;
    struct call call; /* its tail belongs to the operation */
    size_t size;      /* of memory held */

    /* Worked out only once a possible conflict depends on them. */
    bool resolved;
    unsigned access_count;
    struct placed_access *accesses;

    unsigned touch_count;
    struct touch touches[];
};

static inline enum trace_op operation_kind(const struct operation *operation)
{
    return operation->call.head.record.op;
}

/* Two accesses to the same bytes, at least one of them a change, that no guarantee orders. */
struct conflict {
    const struct placed_access *earlier, *later;
    uint64_t address;
};

#endif
