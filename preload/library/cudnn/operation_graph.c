#include "preload/library/cudnn/operation_graph.h"

#include "preload/util/base.h"

/* The attributes by which operations name their tensors. Any other leaves its tensor out, and the rest in
 * doubt. */
static const struct role {
    uint16_t attribute;
    uint8_t name, use;
    bool limits_others; /* lengths, masks and page tables */
} roles[] = {
#define ROLE(attribute, name, use)                                                                           \
    {                                                                                                        \
        CUDNN_ATTR_OPERATION_##attribute, TRACE_OPERAND_##name, use, false                                   \
    }
#define IN(attribute)  ROLE(attribute, INPUT, READS)
#define OUT(attribute) ROLE(attribute, OUTPUT, WRITES)
#define LIMIT(attribute)                                                                                     \
    {                                                                                                        \
        CUDNN_ATTR_OPERATION_##attribute, TRACE_OPERAND_INPUT, READS, true                                   \
    }
    IN(CONVOLUTION_FORWARD_X),
    IN(CONVOLUTION_BWD_DATA_DY),
    IN(CONVOLUTION_BWD_FILTER_X),
    IN(CONVOLUTION_BWD_FILTER_DY),
    OUT(CONVOLUTION_FORWARD_Y),
    OUT(CONVOLUTION_BWD_DATA_DX),
    OUT(CONVOLUTION_BWD_FILTER_DW),
    ROLE(CONVOLUTION_FORWARD_W, FILTER, READS),
    ROLE(CONVOLUTION_BWD_DATA_W, FILTER, READS),
    IN(POINTWISE_XDESC),
    IN(POINTWISE_BDESC),
    IN(POINTWISE_TDESC),
    IN(POINTWISE_DYDESC),
    OUT(POINTWISE_YDESC),
    OUT(POINTWISE_DXDESC),
    IN(MATMUL_ADESC),
    IN(MATMUL_BDESC),
    OUT(MATMUL_CDESC),
    IN(REDUCTION_XDESC),
    OUT(REDUCTION_YDESC),
    IN(RESHAPE_XDESC),
    OUT(RESHAPE_YDESC),
    IN(RNG_SEED),
    IN(RNG_OFFSET_DESC),
    OUT(RNG_YDESC),
    IN(GENSTATS_XDESC),
    OUT(GENSTATS_SUMDESC),
    OUT(GENSTATS_SQSUMDESC),
    IN(NORM_FWD_XDESC),
    IN(NORM_FWD_SCALE_DESC),
    IN(NORM_FWD_BIAS_DESC),
    OUT(NORM_FWD_YDESC),
    IN(NORM_BWD_XDESC),
    IN(NORM_BWD_DYDESC),
    IN(NORM_BWD_SCALE_DESC),
    IN(NORM_BWD_MEAN_DESC),
    IN(NORM_BWD_INV_VARIANCE_DESC),
    OUT(NORM_BWD_DXDESC),
    OUT(NORM_BWD_DSCALE_DESC),
    OUT(NORM_BWD_DBIAS_DESC),
    IN(SDPA_FWD_QDESC),
    IN(SDPA_FWD_KDESC),
    IN(SDPA_FWD_VDESC),
    IN(SDPA_FWD_SCALEDESC),
    OUT(SDPA_FWD_ODESC),
    OUT(SDPA_FWD_STATSDESC),
    IN(SDPA_BWD_QDESC),
    IN(SDPA_BWD_KDESC),
    IN(SDPA_BWD_VDESC),
    IN(SDPA_BWD_ODESC),
    IN(SDPA_BWD_STATSDESC),
    IN(SDPA_BWD_SCALEDESC),
    IN(SDPA_BWD_DODDESC),
    OUT(SDPA_BWD_DQDESC),
    OUT(SDPA_BWD_DKDESC),
    OUT(SDPA_BWD_DVDESC),
    LIMIT(MATMUL_GEMM_M_OVERRIDE_DESC),
    LIMIT(MATMUL_GEMM_N_OVERRIDE_DESC),
    LIMIT(MATMUL_GEMM_K_OVERRIDE_DESC),
    LIMIT(SDPA_FWD_SEQ_LEN_QDESC),
    LIMIT(SDPA_FWD_SEQ_LEN_KVDESC),
    LIMIT(SDPA_BWD_SEQ_LEN_QDESC),
    LIMIT(SDPA_BWD_SEQ_LEN_KVDESC),
    LIMIT(SDPA_FWD_BLOCK_MASK_DESC),
    LIMIT(SDPA_FWD_PAGE_TABLE_KDESC),
    LIMIT(SDPA_FWD_PAGE_TABLE_VDESC),
};

static struct tensor *tensor_named(struct descriptor *operation, int attribute)
{
    for (uint32_t i = 0; i < operation->tensor_count; i++)
        if (operation->tensors[i].attribute == attribute)
            return &operation->tensors[i];
    return NULL;
}

static void set_tensor(struct descriptor *operation, int attribute, struct tensor tensor)
{
    struct tensor *earlier = tensor_named(operation, attribute);
    const struct role *role = roles;

    while (role < roles + ARRAY_SIZE(roles) && role->attribute != attribute)
        role++;
    if (role == roles + ARRAY_SIZE(roles)) {
        operation->may_skip = true;
        operation->is_partial |= !tensor.is_virtual;
        return;
    }
    operation->may_skip |= role->limits_others || tensor.is_opaque;
    tensor.attribute = attribute;
    tensor.name = role->name;
    tensor.use = role->use;
    if (earlier)
        *earlier = tensor;
    else
        descriptor_add_tensor(operation, &tensor);
}

static void set_descriptor(struct descriptor *operation, int attribute, const void *handle)
{
    struct descriptor named;

    if (!handle)
        return;
    switch (descriptor_load(handle, &named) ? named.type : -1) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
        set_tensor(operation, attribute, named.tensors[0]);
        break;
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR:
        operation->convolution = named.convolution;
        break;
    case CUDNN_BACKEND_POINTWISE_DESCRIPTOR:
        operation->is_masking = named.is_masking;
        break;
    case CUDNN_BACKEND_MATMUL_DESCRIPTOR:
    case CUDNN_BACKEND_REDUCTION_DESCRIPTOR:
    case CUDNN_BACKEND_RNG_DESCRIPTOR:
        break;
    default:
        operation->is_partial = operation->may_skip = true;
    }
}

/* An input that is multiplied by 0 need not be read. */
static bool is_zero_factor(struct attribute attribute)
{
    static const int factors[] = {
        CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1,
        CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2};

    for (size_t i = 0; i < ARRAY_SIZE(factors); i++)
        if (factors[i] == attribute.name)
            return attribute.type == CUDNN_TYPE_DOUBLE ? *(const double *)attribute.elements == 0
                                                       : *(const float *)attribute.elements == 0;
    return false;
}

void operation_set(struct descriptor *operation, struct attribute attribute)
{
    if (attribute.type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        for (int64_t i = 0; i < attribute.count; i++)
            set_descriptor(operation, attribute.name, ((const void *const *)attribute.elements)[i]);
    } else if (is_zero_factor(attribute)) {
        operation->has_zero_factor = true;
    } else if (attribute.name == CUDNN_ATTR_OPERATION_MATMUL_IRREGULARLY_STRIDED_BATCH_COUNT) {
        operation->may_skip = true;
    }
}

/* Whether the filter passes over every element of the image: strides can skip some, or stop short of the
 * last. */
static bool covers_image(const struct convolution *convolution, const struct tensor *image,
                         const struct tensor *filter, const struct tensor *result)
{
    enum {
        FIRST_SPATIAL = 2
    };

    for (unsigned axis = FIRST_SPATIAL; axis < image->rank; axis++) {
        int64_t stride = convolution->strides[axis - FIRST_SPATIAL],
                dilation = convolution->dilations[axis - FIRST_SPATIAL];
        int64_t taps = filter->axes[axis].count, steps = result->axes[axis].count;
        int64_t last =
            (steps - 1) * stride + (taps - 1) * dilation - convolution->paddings[axis - FIRST_SPATIAL];
        bool has_no_gaps = (dilation == 1 && (stride <= taps || steps == 1)) ||
                           (stride == 1 && (dilation <= steps || taps == 1));

        if (!has_no_gaps || last < image->axes[axis].count - 1)
            return false;
    }
    return true;
}

static void doubt_skipped_image(struct descriptor *operation)
{
#define OF(kind, image, filter, result)                                                                      \
    {                                                                                                        \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##image,                                                   \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##filter,                                              \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##result                                               \
    }
    static const int kinds[][3] = {OF(FORWARD, X, W, Y), OF(BWD_DATA, DX, W, DY), OF(BWD_FILTER, X, DW, DY)};

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        struct tensor *image = tensor_named(operation, kinds[i][0]);
        const struct tensor *filter = tensor_named(operation, kinds[i][1]),
                            *result = tensor_named(operation, kinds[i][2]);

        if (!image || (filter && result && covers_image(&operation->convolution, image, filter, result)))
            continue;
        image->use |= MAYBE;
        operation->may_skip |= image->is_virtual;
    }
}

static bool is_square(const struct tensor *tensor, int64_t side)
{
    return tensor->rank >= 2 && tensor->axes[tensor->rank - 1].count == side &&
           tensor->axes[tensor->rank - 2].count == side;
}

/*
 * Kernels skip what a mask hides. A square mask keeps its diagonal, and so needs every query, key and value,
 * unless it depends on lengths in memory. Returns the side of such a mask.
 */
static int64_t side_of_mask(struct descriptor *operation)
{
    const struct tensor *indexes = tensor_named(operation, CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
    int64_t side = indexes && indexes->rank ? indexes->axes[indexes->rank - 1].count : 0;

    if (!side || !is_square(indexes, side))
        operation->may_skip = true;
    return side;
}

static bool may_be_length(const struct tensor *tensor)
{
    return tensor->is_integer && tensor->attribute != CUDNN_ATTR_OPERATION_RNG_SEED &&
           tensor->attribute != CUDNN_ATTR_OPERATION_RNG_OFFSET_DESC;
}

static void add_operation(struct descriptor *graph, struct descriptor *operation)
{
    doubt_skipped_image(operation);
    graph->is_partial |= operation->is_partial;
    graph->may_skip |= operation->may_skip;
    graph->has_zero_factor |= operation->has_zero_factor;
    for (struct tensor *tensor = operation->tensors; tensor < operation->tensors + operation->tensor_count;
         tensor++) {
        if (tensor->is_virtual)
            continue;
        tensor->layout = layout_of_array((struct array){NULL, tensor->bits, tensor->rank, tensor->axes});
        descriptor_add_tensor(graph, tensor);
    }
}

void graph_set_operations(struct descriptor *graph, struct attribute operations)
{
    struct descriptor operation;
    int64_t mask_side = 0;

    *graph = (struct descriptor){.type = graph->type};
    for (int64_t i = 0; i < operations.count; i++) {
        if (!descriptor_load(((const void *const *)operations.elements)[i], &operation)) {
            graph->is_partial = graph->may_skip = true;
            continue;
        }
        if (operation.is_masking)
            mask_side = side_of_mask(&operation);
        add_operation(graph, &operation);
    }
    for (uint32_t i = 0; mask_side && i < graph->tensor_count; i++)
        graph->may_skip |= may_be_length(&graph->tensors[i]);
    for (struct tensor *tensor = graph->tensors; tensor < graph->tensors + graph->tensor_count; tensor++)
        if (graph->may_skip || (mask_side && is_square(tensor, mask_side)) ||
            (graph->has_zero_factor && !(tensor->use & WRITES)))
            tensor->use |= MAYBE;
}
