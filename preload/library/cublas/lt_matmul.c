/* The operands of cublasLtMatmul, read back from its descriptors. */
#include "preload/library/cublas/abi.h"
#include "preload/library/cublas/types.h"
#include "preload/library/hook.h"

#include <limits.h>

typedef int attribute_getter(void *descriptor, int attribute, void *value, size_t size, size_t *written);

struct layout {
    int32_t type, order, batches;
    int64_t rows, columns, step, batch_stride;
    bool is_plain; /* by rows or by columns, and batches at a stride */
};

struct matmul {
    struct operands *operands;
    attribute_getter *get_of_operation, *get_of_layout;
    void *operation;
    struct layout a, d;
};

/* `otherwise` also stands for an attribute that this version lacks. */
HOT_CALL static int64_t get(attribute_getter *getter, void *descriptor, int attribute, size_t size,
                            int64_t otherwise)
{
    int64_t value = 0;
    size_t written;

    return likely(getter(descriptor, attribute, &value, size, &written) == 0) ? value : otherwise;
}

#define GET(getter, descriptor, attribute, type, otherwise)                                                  \
    ((type)get(getter, descriptor, attribute, sizeof(type), (int64_t)(otherwise)))
#define OF_OPERATION(matmul, ...) GET((matmul)->get_of_operation, (matmul)->operation, __VA_ARGS__)
#define OF_LAYOUT(attribute, ...)                                                                            \
    GET(matmul->get_of_layout, descriptor, CUBLASLT_MATRIX_LAYOUT_##attribute, __VA_ARGS__)

/* One loop reads what every layout has. A field that cannot be read stays -1. */
HOT_CALL static void read_layout(const struct matmul *matmul, void *descriptor, struct layout *layout)
{
#define FIELD(attribute, name)                                                                               \
    {                                                                                                        \
        CUBLASLT_MATRIX_LAYOUT_##attribute, offsetof(struct layout, name), sizeof layout->name               \
    }
    static const struct {
        uint8_t attribute, offset, size;
    } fields[] = {FIELD(TYPE, type), FIELD(ORDER, order),  FIELD(BATCH_COUNT, batches),
                  FIELD(ROWS, rows), FIELD(COLS, columns), FIELD(LD, step)};
#undef FIELD
    size_t written;

    *layout = (struct layout){UNKNOWN_TYPE, -1, -1, -1, -1, .step = -1};
    if (unlikely(!descriptor))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        matmul->get_of_layout(descriptor, fields[i].attribute, (char *)layout + fields[i].offset,
                              fields[i].size, &written);
    if (unlikely(layout->batches > 1))
        layout->batch_stride = OF_LAYOUT(STRIDED_BATCH_OFFSET, int64_t, 0);
    layout->is_plain =
        likely(layout->order == CUBLASLT_ORDER_COL || layout->order == CUBLASLT_ORDER_ROW) &&
        likely((layout->batches | layout->rows | layout->columns | layout->step) >= 0) &&
        likely(OF_LAYOUT(BATCH_MODE, int32_t, CUBLASLT_BATCH_MODE_STRIDED) == CUBLASLT_BATCH_MODE_STRIDED) &&
        !(unlikely(type_is_complex(layout->type)) && OF_LAYOUT(PLANE_OFFSET, int64_t, 1));
}

HOT_CALL static void add_matrix(const struct matmul *matmul, enum trace_operand_name name, unsigned use,
                                const void *start, const struct layout *layout)
{
    bool by_columns = layout->order == CUBLASLT_ORDER_COL;

    if (unlikely(!layout->is_plain))
        operands_set_partial(matmul->operands);
    else
        operands_add_matrices(matmul->operands, name, use,
                              &(struct matrices){start,
                                                 type_bits(layout->type),
                                                 likely(by_columns) ? layout->rows : layout->columns,
                                                 likely(by_columns) ? layout->columns : layout->rows,
                                                 layout->step,
                                                 {layout->batches, layout->batch_stride}});
}

static bool is_narrow(const struct layout *layout)
{
    return type_bits(layout->type) <= CHAR_BIT;
}

/* Unless it is stated, a bias or an auxiliary matrix has D's type. Narrow inputs have rules of their own. */
static unsigned companion_bits(const struct matmul *matmul, int type_attribute)
{
    int32_t stated = OF_OPERATION(matmul, type_attribute, int32_t, UNKNOWN_TYPE);
    unsigned bits = type_bits(matmul->d.type);

    if (unlikely(stated != UNKNOWN_TYPE))
        return type_bits(stated);
    return likely(!is_narrow(&matmul->a)) || bits == 16 ? bits : 0;
}

static struct axis batch_axis(const struct matmul *matmul, int stride_attribute)
{
    return (struct axis){matmul->d.batches, unlikely(matmul->d.batches > 1)
                                                ? OF_OPERATION(matmul, stride_attribute, int64_t, 0)
                                                : 0};
}

static void add_bias(const struct matmul *matmul, unsigned use, int64_t length)
{
    operands_add_matrices(
        matmul->operands, TRACE_OPERAND_BIAS, use,
        &(struct matrices){OF_OPERATION(matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *, NULL),
                           companion_bits(matmul, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE), length, 1, length,
                           batch_axis(matmul, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE)});
}

/* ReLU keeps a bit for each element, in words of a size that cuBLASLt does not state. */
SELDOM static void add_auxiliary(const struct matmul *matmul, unsigned use, bool is_mask)
{
    int64_t step = OF_OPERATION(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t, 0);
    unsigned bits = is_mask ? 1 : companion_bits(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE);

    operands_add(matmul->operands, TRACE_OPERAND_AUXILIARY, is_mask ? use | MAYBE : use,
                 ARRAY(OF_OPERATION(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, void *, NULL),
                       matmul->d.order == CUBLASLT_ORDER_COL ? bits : 0, {is_mask ? step : matmul->d.rows, 1},
                       {matmul->d.columns, step},
                       batch_axis(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE)));
}

static void add_epilogue(const struct matmul *matmul)
{
    enum {
        UNUSED = -1
    };
    static const struct {
        int code, bias, auxiliary;
        bool is_mask;
    } epilogues[] = {
        {CUBLASLT_EPILOGUE_DEFAULT, UNUSED, UNUSED, false},
        {CUBLASLT_EPILOGUE_BIAS, READS, UNUSED, false},
        {CUBLASLT_EPILOGUE_RELU, UNUSED, UNUSED, false},
        {CUBLASLT_EPILOGUE_RELU_BIAS, READS, UNUSED, false},
        {CUBLASLT_EPILOGUE_GELU, UNUSED, UNUSED, false},
        {CUBLASLT_EPILOGUE_GELU_BIAS, READS, UNUSED, false},
        {CUBLASLT_EPILOGUE_RELU_AUX, UNUSED, WRITES, true},
        {CUBLASLT_EPILOGUE_RELU_AUX_BIAS, READS, WRITES, true},
        {CUBLASLT_EPILOGUE_GELU_AUX, UNUSED, WRITES, false},
        {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, READS, WRITES, false},
        {CUBLASLT_EPILOGUE_DRELU, UNUSED, READS, true},
        {CUBLASLT_EPILOGUE_DRELU_BGRAD, WRITES, READS, true},
        {CUBLASLT_EPILOGUE_DGELU, UNUSED, READS, false},
        {CUBLASLT_EPILOGUE_DGELU_BGRAD, WRITES, READS, false},
        {CUBLASLT_EPILOGUE_BGRADA, WRITES, UNUSED, false},
        {CUBLASLT_EPILOGUE_BGRADB, WRITES, UNUSED, false},
    };
    int32_t code = OF_OPERATION(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, int32_t, 0);

    for (size_t i = 0; i < ARRAY_SIZE(epilogues); i++) {
        if (epilogues[i].code != code)
            continue;
        if (epilogues[i].bias != UNUSED)
            add_bias(matmul, epilogues[i].bias,
                     code == CUBLASLT_EPILOGUE_BGRADB ? matmul->d.columns : matmul->d.rows);
        if (epilogues[i].auxiliary != UNUSED)
            add_auxiliary(matmul, epilogues[i].auxiliary, epilogues[i].is_mask);
        return;
    }
    operands_set_partial(matmul->operands);
}

/* Scales by blocks are padded in ways that vary, so they count as not understood. */
static void add_scale(const struct matmul *matmul, int pointer_attribute, int mode_attribute, unsigned use,
                      int64_t vector_length)
{
    const void *start = OF_OPERATION(matmul, pointer_attribute, void *, NULL);

    if (!start)
        return;

    int32_t mode = OF_OPERATION(matmul, mode_attribute, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F);
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F)
        operands_add_bytes(matmul->operands, TRACE_OPERAND_SCALE, use, start, sizeof(float));
    else if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F && vector_length && matmul->d.batches == 1)
        operands_add_bytes(matmul->operands, TRACE_OPERAND_SCALE, use, start, vector_length * sizeof(float));
    else
        operands_set_partial(matmul->operands);
}

/* Only products of narrow inputs have any. Whether the later ones are used depends on the other types. */
SELDOM static void add_scales(const struct matmul *matmul)
{
    static const int maxima[] = {CUBLASLT_MATMUL_DESC_AMAX_D_POINTER,
                                 CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER};

#define ADD_SCALE(of, ...)                                                                                   \
    add_scale(matmul, CUBLASLT_MATMUL_DESC_##of##_SCALE_POINTER, CUBLASLT_MATMUL_DESC_##of##_SCALE_MODE,     \
              __VA_ARGS__)
    ADD_SCALE(A, READS, matmul->d.rows);
    ADD_SCALE(B, READS, matmul->d.columns);
    ADD_SCALE(C, READS | MAYBE, 0);
    ADD_SCALE(D, READS | MAYBE, 0);
    ADD_SCALE(EPILOGUE_AUX, READS | MAYBE, 0);
    ADD_SCALE(D_OUT, WRITES | MAYBE, 0);
#undef ADD_SCALE
    for (size_t i = 0; i < ARRAY_SIZE(maxima); i++)
        operands_add_bytes(matmul->operands, TRACE_OPERAND_MAXIMUM,
                           i == 0 && is_narrow(&matmul->d) ? WRITES : WRITES | MAYBE,
                           OF_OPERATION(matmul, maxima[i], void *, NULL), sizeof(float));
}

struct factors {
    enum factor alpha, beta;
};

SELDOM static struct factors add_factors_on_device(const struct matmul *matmul, const void *alpha,
                                                   const void *beta, int32_t type, int32_t mode)
{
    struct axis each = {mode == CUBLAS_POINTER_MODE_DEVICE ? 1 : matmul->d.rows, 1}, batches = {1, 0};
    struct factors factors = {FACTOR_UNKNOWN, FACTOR_UNKNOWN};

    switch (mode) {
    case CUBLAS_POINTER_MODE_DEVICE:
    case CUBLASLT_POINTER_MODE_DEVICE_VECTOR:
        operands_add(matmul->operands, TRACE_OPERAND_SCALE, READS, ARRAY(beta, type_bits(type), each));
        break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO:
        factors.beta = FACTOR_ZERO;
        break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST:
        factors.beta = factor_at(beta, type);
        batches = batch_axis(matmul, CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE);
        break;
    default:
        operands_set_partial(matmul->operands);
        return factors;
    }
    operands_add(matmul->operands, TRACE_OPERAND_SCALE, READS, ARRAY(alpha, type_bits(type), each, batches));
    return factors;
}

/* Adds those that are on the device, and reads the others. */
static struct factors add_factors(const struct matmul *matmul, const void *alpha, const void *beta)
{
    int32_t type = OF_OPERATION(matmul, CUBLASLT_MATMUL_DESC_SCALE_TYPE, int32_t, UNKNOWN_TYPE);
    int32_t mode = OF_OPERATION(matmul, CUBLASLT_MATMUL_DESC_POINTER_MODE, int32_t, -1);

    if (mode != CUBLAS_POINTER_MODE_HOST)
        return add_factors_on_device(matmul, alpha, beta, type, mode);
    return (struct factors){factor_at(alpha, type), factor_at(beta, type)};
}

struct matrix {
    const void *start;
    void *layout;
};

struct arguments {
    void *operation;
    const void *alpha, *beta;
    struct matrix a, b, c, d;
};

static void describe_product(struct matmul *matmul, const struct arguments *call)
{
    struct layout other;

    read_layout(matmul, call->a.layout, &matmul->a);
    read_layout(matmul, call->d.layout, &matmul->d);
    if (unlikely(!matmul->d.is_plain) || unlikely(OF_OPERATION(matmul, CUBLASLT_MATMUL_DESC_FILL_MODE,
                                                               int32_t, -1) != CUBLAS_FILL_MODE_FULL)) {
        operands_set_partial(matmul->operands);
        return;
    }
    if (unlikely(!matmul->d.rows | !matmul->d.columns | !matmul->d.batches))
        return;

    struct factors factors = add_factors(matmul, call->alpha, call->beta);
    /* Where nothing is added, a kernel may skip the inputs, and with beta 1 the output too. */
    unsigned doubt = ((factors.alpha == FACTOR_ZERO) | !matmul->a.rows | !matmul->a.columns) * MAYBE;
    add_matrix(matmul, TRACE_OPERAND_A, READS | doubt, call->a.start, &matmul->a);
    read_layout(matmul, call->b.layout, &other);
    add_matrix(matmul, TRACE_OPERAND_B, READS | doubt, call->b.start, &other);
    if (unlikely(factors.beta != FACTOR_ZERO)) {
        if (call->c.layout == call->d.layout)
            other = matmul->d;
        else
            read_layout(matmul, call->c.layout, &other);
        add_matrix(matmul, TRACE_OPERAND_C, factors.beta == FACTOR_UNKNOWN ? READS | MAYBE : READS | doubt,
                   call->c.start, &other);
    }
    add_matrix(matmul, TRACE_OPERAND_D, factors.beta == FACTOR_ZERO ? WRITES : WRITES | doubt, call->d.start,
               &matmul->d);
    add_epilogue(matmul);
    if (is_narrow(&matmul->a))
        add_scales(matmul);
}

SELDOM static bool is_known_version(const struct library_scope *scope)
{
    return cublas_version_is_known(LIBRARY_SIBLING(scope, cublasLtGetProperty));
}

HOT_CALL static void describe(struct library_scope *scope, const struct arguments *call,
                              const void *workspace, size_t workspace_size)
{
    struct matmul matmul = {&scope->operands, LIBRARY_SIBLING(scope, cublasLtMatmulDescGetAttribute),
                            LIBRARY_SIBLING(scope, cublasLtMatrixLayoutGetAttribute),
                            .operation = call->operation};

    if (unlikely(!library_is_understood(scope, is_known_version)) ||
        unlikely(!matmul.get_of_operation | !matmul.get_of_layout | !matmul.operation)) {
        operands_set_partial(&scope->operands);
        return;
    }
    operands_add_bytes(&scope->operands, TRACE_OPERAND_WORKSPACE, WRITES | MAYBE, workspace, workspace_size);
    describe_product(&matmul, call);
}

LIBRARY_CALL(cublasLtMatmul,
             (void *lightHandle, void *computeDesc, const void *alpha, const void *A, void *Adesc,
              const void *B, void *Bdesc, const void *beta, const void *C, void *Cdesc, void *D, void *Ddesc,
              const void *algo, void *workspace, size_t workspaceSizeInBytes, void *stream),
             (lightHandle, computeDesc, alpha, A, Adesc, B, Bdesc, beta, C, Cdesc, D, Ddesc, algo, workspace,
              workspaceSizeInBytes, stream),
             describe(&scope,
                      &(struct arguments){
                          computeDesc, alpha, beta, {A, Adesc}, {B, Bdesc}, {C, Cdesc}, {D, Ddesc}},
                      workspace, workspaceSizeInBytes))
