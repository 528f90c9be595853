/* Plans of cuDNN's backend API, built as its front end builds them. */
#include "preload/library/cudnn/abi.h"
#include "tests/recorder/probes/linked/math_fixture.h"

enum {
    AN_OPERATION = 10,
    RAGGED_OFFSETS = 913,
    /* A tensor's id says where it lies. */
    INPUT = 1,
    WEIGHTS,
    OUTPUT,
    EXTRA,
    VIRTUAL
};

#define NUMBERS(...) ((int64_t[]){__VA_ARGS__})

static void *create(int type)
{
    void *descriptor;

    OK(MATH(cudnnBackendCreateDescriptor)(type, &descriptor));
    return descriptor;
}

static void set(void *descriptor, int name, int type, int64_t count, const void *elements)
{
    OK(MATH(cudnnBackendSetAttribute)(descriptor, name, type, count, elements));
}

/* The recorder must not need the child afterwards. */
static void *adopt(void *parent, int name, void *child)
{
    set(parent, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &child);
    OK(MATH(cudnnBackendDestroyDescriptor)(child));
    return parent;
}

/* Of one batch and two channels, which are innermost. */
static void *tensor(int64_t uid, int64_t height, int64_t width)
{
    void *descriptor = create(CUDNN_BACKEND_TENSOR_DESCRIPTOR);

    set(descriptor, CUDNN_ATTR_TENSOR_DATA_TYPE, 1, 1, &(int){CUDNN_DATA_HALF});
    set(descriptor, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, 4, NUMBERS(1, 2, height, width));
    set(descriptor, CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 4, NUMBERS(1000, 1, 2 * width, 2));
    set(descriptor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &uid);
    set(descriptor, CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, 1, &(_Bool){uid == VIRTUAL});
    return descriptor;
}

static void *plan_for(int64_t count, void **operations)
{
    void *graph = create(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR),
         *choice = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t given;

    set(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, count, operations);
    void *heuristics = adopt(create(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR), 201, graph);
    OK(MATH(cudnnBackendGetAttribute)(heuristics, 202, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1L, &given, &choice));
    void *plan = adopt(create(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), 401, choice);
    OK(MATH(cudnnBackendGetAttribute)(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1L,
                                      &given, NUMBERS(64)));
    return plan;
}

static void execute(void *plan, const char *operands)
{
    void *pack = create(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);

    set(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, 4,
        NUMBERS(OUTPUT, WEIGHTS, INPUT, EXTRA));
    set(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, 4,
        NUMBERS(second, managed, first, first + 2048));
    set(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &pinned);
    PRODUCT(cudnnBackendExecute, (NULL, plan, pack), operands);
}

static void *convolve(void *image, int64_t taps, int64_t stride, int64_t steps)
{
    void *shape = create(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR), *operation = create(AN_OPERATION);

    set(shape, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, 2, NUMBERS(1, stride));
    set(shape, CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, 2, NUMBERS(1, 1));
    adopt(operation, 702, shape);
    adopt(operation, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, image);
    adopt(operation, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, tensor(WEIGHTS, 1, taps));
    adopt(operation, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, tensor(OUTPUT, 1, steps));
    return plan_for(1, &operation);
}

#define WORKSPACE "; the workspace w? pinned 64"

SCENARIO(convolutions)
{
    set_up_math();
    execute(convolve(tensor(INPUT, 1, 7), 3, 2, 3),
            WORKSPACE "; an input r first 28; the filter r managed 12; an output w second 12");
    /* The filter stops short of the last element, and then steps over every other one. */
    execute(convolve(tensor(INPUT, 1, 8), 3, 2, 3),
            WORKSPACE "; an input r? first 32; the filter r managed 12; an output w second 12");
    execute(convolve(tensor(INPUT, 1, 7), 1, 2, 4),
            WORKSPACE "; an input r? first 28; the filter r managed 4; an output w second 16");
    execute(convolve(adopt(tensor(INPUT, 1, 7), RAGGED_OFFSETS, tensor(EXTRA, 1, 1)), 3, 2, 3),
            " partial" WORKSPACE "; the filter r? managed 12; an output w? second 12");
    execute(create(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), " partial");
}

/* Scores of 4 queries by `keys`, masked by their indexes, times the values. */
static void *attend(int64_t keys, int extra_attribute)
{
    void *operations[] = {create(AN_OPERATION), create(AN_OPERATION), create(AN_OPERATION)};
    void *indexes = create(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);

    adopt(operations[0], CUDNN_ATTR_OPERATION_MATMUL_ADESC, tensor(INPUT, 4, 1));
    adopt(operations[0], CUDNN_ATTR_OPERATION_MATMUL_BDESC, tensor(WEIGHTS, 1, keys));
    adopt(operations[0], CUDNN_ATTR_OPERATION_MATMUL_CDESC, tensor(VIRTUAL, 4, keys));
    set(indexes, CUDNN_ATTR_POINTWISE_MODE, 14, 1, &(int){CUDNN_POINTWISE_GEN_INDEX});
    adopt(operations[1], 750, indexes);
    adopt(operations[1], CUDNN_ATTR_OPERATION_POINTWISE_YDESC, tensor(VIRTUAL, 4, keys));
    adopt(operations[2], CUDNN_ATTR_OPERATION_MATMUL_BDESC, tensor(WEIGHTS, keys, 1));
    adopt(operations[2], CUDNN_ATTR_OPERATION_MATMUL_CDESC, tensor(OUTPUT, 4, 1));
    if (extra_attribute)
        adopt(operations[2], extra_attribute, tensor(EXTRA, 1, 1));
    return plan_for(3, operations);
}

SCENARIO(attention)
{
    set_up_math();
    execute(attend(4, 0), WORKSPACE "; an input r first 16; an input r managed 16; an output w second 16");
    execute(attend(8, 0), WORKSPACE "; an input r? first 16; an input r? managed 32; an output w? second 16");
    execute(
        attend(4, CUDNN_ATTR_OPERATION_MATMUL_GEMM_K_OVERRIDE_DESC), WORKSPACE
        "; an input r? first 16; an input r? managed 16; an output w? second 16; an input r? first+2048 4");
    execute(attend(4, 9999),
            " partial" WORKSPACE "; an input r? first 16; an input r? managed 16; an output w? second 16");
}
