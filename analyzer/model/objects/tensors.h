/* The blocks that a framework's allocator hands out inside its allocations, as in Valgrind's memory pools. */
#ifndef ANALYZER_MODEL_OBJECTS_TENSORS_H
#define ANALYZER_MODEL_OBJECTS_TENSORS_H

#include "analyzer/base/extent.h"
#include "analyzer/base/intervals.h"
#include "analyzer/model/objects/objects.h"

/* The newest operation of one stream, other than its own, that was given a pointer into a tensor. */
struct tensor_use {
    const struct timeline *timeline;
    tick tick;
    struct operation *operation; /* valid while it is pending */
    tick first;                  /* of the earliest such operation */
};

/* Counted references: unfinished operations keep the tensors that they use. */
struct tensor {
    struct interval interval; /* the block; first, so that one converts to the other */
    uint64_t size;            /* as asked for, or else the block's */
    bool size_is_known, is_alive;
    struct stream_label owner; /* whose next allocation may get the block; no context if none is known */
    struct site first_use;     /* a birth has no stack */
    tick last_use;
    GArray *foreign_uses; /* struct tensor_use; NULL if there are none */
    unsigned references;
};

struct tensors {
    struct interval *tree; /* those that are alive */
    uint64_t lowest, highest;
};

void tensors_clear(struct tensors *tensors);

/* Ends whichever had these bytes. `size` is 0 if it is not known. */
struct tensor *tensors_add(struct tensors *tensors, uint64_t start, uint64_t size, uint64_t block_size);
void tensors_end(struct tensors *tensors, struct tensor *tensor);

/* NULL if none is alive there. */
static inline struct tensor *tensors_at(const struct tensors *tensors, uint64_t address)
{
    if (address < tensors->lowest || address >= tensors->highest)
        return NULL;
    return (struct tensor *)intervals_first(tensors->tree, address, address + 1);
}

static inline struct extent tensor_bytes(const struct tensor *tensor)
{
    return extent_linear(tensor->interval.start, tensor->size);
}

static inline struct tensor *tensor_ref(struct tensor *tensor)
{
    tensor->references++;
    return tensor;
}

void tensor_unref(struct tensor *tensor);

#endif
