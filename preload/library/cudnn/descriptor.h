/*
 * What the recorder knows of a descriptor of cuDNN's backend API. cuDNN will not read all of them back, so
 * their attributes are noted as they are set. A descriptor takes a copy of what it needs from those it names.
 */
#ifndef PRELOAD_LIBRARY_CUDNN_DESCRIPTOR_H
#define PRELOAD_LIBRARY_CUDNN_DESCRIPTOR_H

#include "preload/library/cudnn/abi.h"
#include "preload/library/operands.h"

enum {
    MOST_DIMENSIONS = 8,
    MOST_TENSORS = 32
};

struct tensor {
    int64_t uid;
    uint16_t attribute; /* by which an operation names it */
    uint8_t name, use;
    uint8_t bits, rank;
    bool is_integer;
    bool is_virtual; /* or passed by value: not in device memory */
    bool is_opaque;  /* its dimensions and strides do not say where it lies */
    struct axis axes[MOST_DIMENSIONS];
    struct array_layout layout; /* once it is part of a graph */
};

/* For each spatial dimension. */
struct convolution {
    int64_t strides[MOST_DIMENSIONS], dilations[MOST_DIMENSIONS], paddings[MOST_DIMENSIONS];
};

struct variant_pack {
    uint32_t uid_count, pointer_count;
    const void *workspace;
    int64_t uids[MOST_TENSORS];
    const void *pointers[MOST_TENSORS];
};

struct descriptor {
    int type;
    bool is_partial; /* it has tensors that are not listed */
    bool may_skip;   /* it may leave out any part of its tensors */
    bool is_masking; /* it generates indexes, as attention's masks do */
    bool has_zero_factor;
    bool knows_workspace;
    uint32_t tensor_count;
    int64_t workspace_size;
    union {
        struct variant_pack pack;
        struct {
            struct convolution convolution;
            struct tensor tensors[MOST_TENSORS]; /* a tensor's descriptor has one */
        };
    };
};

/* An attribute's value, as cuDNN has accepted or given it. */
struct attribute {
    int name, type;
    int64_t count;
    const void *elements;
};

void descriptor_create(const void *handle, int type);
void descriptor_destroy(const void *handle);

/* False for one that the recorder did not see being made. */
bool descriptor_load(const void *handle, struct descriptor *descriptor);
/* The same without a copy, or NULL. It has no room for further tensors. */
struct descriptor *descriptor_find(const void *handle);
void descriptor_store(const void *handle, const struct descriptor *descriptor);

void descriptor_add_tensor(struct descriptor *descriptor, const struct tensor *tensor);

#endif
