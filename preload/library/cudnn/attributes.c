#include "preload/library/cudnn/attributes.h"

#include "preload/library/cudnn/operation_graph.h"
#include "preload/util/base.h"

#include <string.h>

static const struct {
    uint8_t bits;
    bool is_integer;
} data_types[] = {
    [CUDNN_DATA_FLOAT] = {32},       [CUDNN_DATA_DOUBLE] = {64},     [CUDNN_DATA_HALF] = {16},
    [CUDNN_DATA_BFLOAT16] = {16},    [CUDNN_DATA_FP8_E4M3] = {8},    [CUDNN_DATA_FP8_E5M2] = {8},
    [CUDNN_DATA_INT8] = {8, true},   [CUDNN_DATA_UINT8] = {8, true}, [CUDNN_DATA_INT32] = {32, true},
    [CUDNN_DATA_INT64] = {64, true},
};

static int64_t integer_of(struct attribute attribute)
{
    if (attribute.type == CUDNN_TYPE_BOOLEAN)
        return *(const bool *)attribute.elements;
    return attribute.type == CUDNN_TYPE_INT64 ? *(const int64_t *)attribute.elements
                                              : *(const int32_t *)attribute.elements;
}

/* For arrays of 8-byte elements. False if they do not fit. */
static bool copy_words(void *target, size_t capacity, struct attribute attribute)
{
    if (unlikely(((size_t)attribute.count > capacity) |
                 ((attribute.type != CUDNN_TYPE_INT64) & (attribute.type != CUDNN_TYPE_VOID_PTR))))
        return false;
    memcpy(target, attribute.elements, attribute.count * sizeof(int64_t));
    return true;
}

static void set_axes(struct tensor *tensor, struct attribute attribute)
{
    int64_t values[MOST_DIMENSIONS];

    if (!copy_words(values, ARRAY_SIZE(values), attribute)) {
        tensor->is_opaque = true;
        return;
    }
    tensor->rank = attribute.count;
    for (unsigned i = 0; i < tensor->rank; i++)
        *(attribute.name == CUDNN_ATTR_TENSOR_STRIDES ? &tensor->axes[i].stride : &tensor->axes[i].count) =
            values[i];
}

static void set_data_type(struct tensor *tensor, size_t type)
{
    tensor->bits = type < ARRAY_SIZE(data_types) ? data_types[type].bits : 0;
    tensor->is_integer = tensor->bits && data_types[type].is_integer;
}

static void set_of_tensor(struct tensor *tensor, struct attribute attribute)
{
    switch (attribute.name) {
    case CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT:
    case CUDNN_ATTR_TENSOR_VECTORIZED_DIMENSION:
        break;
    case CUDNN_ATTR_TENSOR_DATA_TYPE:
        set_data_type(tensor, integer_of(attribute));
        break;
    case CUDNN_ATTR_TENSOR_DIMENSIONS:
    case CUDNN_ATTR_TENSOR_STRIDES:
        set_axes(tensor, attribute);
        break;
    case CUDNN_ATTR_TENSOR_UNIQUE_ID:
        tensor->uid = integer_of(attribute);
        break;
    case CUDNN_ATTR_TENSOR_IS_VIRTUAL:
    case CUDNN_ATTR_TENSOR_IS_BY_VALUE:
        tensor->is_virtual |= integer_of(attribute) != 0;
        break;
    case CUDNN_ATTR_TENSOR_VECTOR_COUNT:
        tensor->is_opaque |= integer_of(attribute) > 1;
        break;
    case CUDNN_ATTR_TENSOR_REORDERING_MODE:
        tensor->is_opaque |= integer_of(attribute) != CUDNN_TENSOR_REORDERING_NONE;
        break;
    default: /* ragged offsets, for one */
        tensor->is_opaque = true;
    }
}

static void set_of_convolution(struct convolution *convolution, struct attribute attribute)
{
    if (attribute.name == CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)
        copy_words(convolution->strides, MOST_DIMENSIONS, attribute);
    else if (attribute.name == CUDNN_ATTR_CONVOLUTION_DILATIONS)
        copy_words(convolution->dilations, MOST_DIMENSIONS, attribute);
    else if (attribute.name == CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)
        copy_words(convolution->paddings, MOST_DIMENSIONS, attribute);
}

/* Any other attribute may change the tensors' shapes, so then none of the pointers is used. */
static void set_of_pack(struct descriptor *descriptor, struct attribute attribute)
{
    struct variant_pack *pack = &descriptor->pack;

    if (attribute.name == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS &&
        copy_words(pack->uids, MOST_TENSORS, attribute))
        pack->uid_count = attribute.count;
    else if (attribute.name == CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS &&
             copy_words(pack->pointers, MOST_TENSORS, attribute))
        pack->pointer_count = attribute.count;
    else if (attribute.name != CUDNN_ATTR_VARIANT_PACK_WORKSPACE ||
             !copy_words(&pack->workspace, 1, attribute))
        descriptor->is_partial = true;
}

static const void *handle_at(struct attribute attribute, int64_t index)
{
    return ((const void *const *)attribute.elements)[index];
}

/* Each of these runs one operation graph, and is made from another of them. */
static bool holds_graph(int type)
{
    return type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR || type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR ||
           type == CUDNN_BACKEND_ENGINE_DESCRIPTOR || type == CUDNN_BACKEND_ENGINECFG_DESCRIPTOR ||
           type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR;
}

static void take_graph(struct descriptor *target, const struct descriptor *source)
{
    int type = target->type;

    *target = *source;
    target->type = type;
    target->knows_workspace = source->knows_workspace && source->type == CUDNN_BACKEND_ENGINECFG_DESCRIPTOR;
}

static void set_of_graph_holder(struct descriptor *holder, struct attribute attribute)
{
    struct descriptor named;

    if (attribute.name == CUDNN_ATTR_OPERATIONGRAPH_OPS)
        graph_set_operations(holder, attribute);
    else if (attribute.type == CUDNN_TYPE_BACKEND_DESCRIPTOR &&
             descriptor_load(handle_at(attribute, 0), &named) && holds_graph(named.type))
        take_graph(holder, &named);
}

/* These may gain tensors, so they are changed in a copy. */
__attribute__((noinline)) static void set_of_graph_part(const void *handle, struct attribute attribute)
{
    struct descriptor descriptor;

    if (!descriptor_load(handle, &descriptor))
        return;
    if (descriptor.type == CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        set_of_tensor(descriptor.tensors, attribute);
    else if (descriptor.type == CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
        set_of_convolution(&descriptor.convolution, attribute);
    else if (attribute.name == CUDNN_ATTR_POINTWISE_MODE)
        descriptor.is_masking = integer_of(attribute) == CUDNN_POINTWISE_GEN_INDEX;
    else if (holds_graph(descriptor.type))
        set_of_graph_holder(&descriptor, attribute);
    else
        operation_set(&descriptor, attribute);
    descriptor_store(handle, &descriptor);
}

void attribute_was_set(const void *handle, struct attribute attribute)
{
    struct descriptor *descriptor =
        attribute.count > 0 && attribute.elements ? descriptor_find(handle) : NULL;

    if (unlikely(!descriptor))
        return;
    if (likely(descriptor->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR))
        set_of_pack(descriptor, attribute);
    else
        set_of_graph_part(handle, attribute);
}

void attribute_was_read(const void *handle, struct attribute attribute)
{
    bool is_workspace = attribute.name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE ||
                        attribute.name == CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE;
    struct descriptor holder, filled;

    if (attribute.count <= 0 || !attribute.elements ||
        (!is_workspace && attribute.type != CUDNN_TYPE_BACKEND_DESCRIPTOR) ||
        !descriptor_load(handle, &holder) || !holds_graph(holder.type))
        return;
    if (is_workspace) {
        holder.knows_workspace = copy_words(&holder.workspace_size, 1, attribute);
        descriptor_store(handle, &holder);
        return;
    }
    for (int64_t i = 0; i < attribute.count; i++) {
        if (descriptor_load(handle_at(attribute, i), &filled) && holds_graph(filled.type)) {
            take_graph(&filled, &holder);
            descriptor_store(handle_at(attribute, i), &filled);
        }
    }
}
