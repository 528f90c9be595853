/* A kernel, copy, memset or stream-ordered allocation or free, from when it is queued until the host has seen
 * it complete. */
#ifndef ANALYZER_MODEL_OBJECTS_OPERATION_H
#define ANALYZER_MODEL_OBJECTS_OPERATION_H

#include "analyzer/base/access.h"
#include "analyzer/base/columns.h"
#include "analyzer/model/objects/allocations.h"
#include "analyzer/model/objects/tensors.h"
#include "trace/library.h"

/* A region that an operation was given a pointer into, or was measured to touch. */
struct touch {
    GList link;               /* in its user's list of unplaced touches, or in the region's crowd */
    struct region_user *user; /* NULL in a crowd */
    struct region *region;
    uint64_t low, high; /* what it can reach there, as far as is known without its code; 0 until asked for */
};

/* Bounds on the accesses in a subtree. */
struct access_summary {
    const struct timeline *timeline; /* NULL if they may be on several */
    tick newest;
    uint64_t furthest_change;
    struct columns columns;
};

struct placed_access {
    struct interval interval; /* first, so that one converts to the other */
    struct access access;
    struct operation *operation;
    struct region *region;
    struct tensor *tensor;              /* that it starts in, or NULL */
    const struct trace_buffer *operand; /* of a library call, or NULL */
    bool is_implied; /* a bound that stands for the rest of an uncertain access's tensor or allocation */
    bool in_tree;
    bool may_be_atomic; /* measured as plain, but the code may make it volatile or relaxed */
    struct access_summary subtree;
};

struct operation {
    GList link; /* in its timeline's pending list */
    tick tick;
    struct timeline *timeline;
    struct past *past;
    unsigned past_bytes; /* counted for the first that has it */
    struct stream_label stream;
    struct site site;
    struct call call;     /* its tail belongs to the operation */
    struct moment replay; /* the launch of its graph, if it is a node */
    bool gated;           /* queued behind a wait whose end the trace does not show */

    const struct trace_measurement *measurement; /* or NULL */
    const struct trace_library_call *library;    /* in its call's tail, or NULL */

    /* Worked out only once a possible conflict depends on them. */
    bool resolved;
    bool code_is_unread;
    unsigned footprint_flags;
    unsigned access_count, access_room;
    struct placed_access *accesses;

    unsigned tensor_count, touch_count;
    struct tensor **tensors; /* as they were when it was queued */
    struct touch touches[];
};

static inline enum trace_op operation_kind(const struct operation *operation)
{
    return operation->call.head.record.op;
}

static inline bool is_allocator_operation(const struct operation *operation)
{
    return operation_kind(operation) == TRACE_OP_ALLOCATE || operation_kind(operation) == TRACE_OP_FREE;
}

/* Not a graph's node, which runs in a context of its own and which nobody waits for alone. */
static inline bool is_plain_work(const struct operation *operation)
{
    return !operation->replay.tick && !is_allocator_operation(operation);
}

static inline bool in_one_replay(const struct operation *a, const struct operation *b)
{
    return a->replay.tick && a->replay.tick == b->replay.tick;
}

/* Two accesses to the same bytes, at least one of them a change, that no guarantee orders. */
struct conflict {
    const struct placed_access *earlier, *later;
    uint64_t address;
};

/* Where an operation stood, for after it is gone. */
struct operation_mark {
    const struct timeline *timeline;
    tick tick;
    struct stream_label stream;
};

static inline struct operation_mark mark_of(const struct operation *operation)
{
    return (struct operation_mark){operation->timeline, operation->tick, operation->stream};
}

static inline bool is_unfinished(struct operation_mark mark)
{
    return mark.timeline && mark.tick > mark.timeline->done;
}

static inline bool is_atomic_or_may_be(const struct placed_access *placed)
{
    return placed->access.mode == ACCESS_ATOMIC || placed->may_be_atomic;
}

#endif
