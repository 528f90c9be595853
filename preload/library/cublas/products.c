#include "preload/library/cublas/products.h"

#include "preload/library/cublas/abi.h"
#include "preload/library/cublas/workspace.h"

#include <limits.h>

/* In elements. The outer axis has the operand's step. */
struct extent {
    enum trace_operand_name name;
    int64_t inner, outer;
};

static struct extent matrix(enum trace_operand_name name, int operation, int64_t rows, int64_t columns)
{
    bool is_plain = operation == CUBLAS_OP_N;

    return (struct extent){name, is_plain ? rows : columns, is_plain ? columns : rows};
}

static struct extent vector(enum trace_operand_name name, int64_t count)
{
    return (struct extent){name, 1, count};
}

/* With a negative step BLAS walks the same elements backwards. */
HOT_CALL static void add(struct operands *operands, const struct blas_product *product,
                         const struct blas_operand *operand, unsigned use, const struct extent *extent)
{
    operands_add_matrices(operands, extent->name, use,
                          &(struct matrices){operand->start,
                                             type_bits(operand->type),
                                             extent->inner,
                                             extent->outer,
                                             operand->step < 0 ? -operand->step : operand->step,
                                             {product->batches, operand->batch_stride}});
}

SELDOM static bool is_known_version(const struct library_scope *scope)
{
    return cublas_version_is_known(LIBRARY_SIBLING(scope, cublasGetProperty));
}

/* False if nothing can be said of the call. */
static bool begin(struct library_scope *scope, void *handle, int *pointer_mode)
{
    __typeof__(cublasGetPointerMode_v2) *get_mode = LIBRARY_SIBLING(scope, cublasGetPointerMode_v2);

    if (unlikely(!library_is_understood(scope, is_known_version) || !handle || !get_mode ||
                 get_mode(handle, pointer_mode) != 0)) {
        operands_set_partial(&scope->operands);
        return false;
    }
    workspace_add(&scope->operands, handle);
    return true;
}

SELDOM static void add_factors_on_device(struct operands *operands, const struct blas_product *product)
{
    operands_add(operands, TRACE_OPERAND_SCALE, READS,
                 ARRAY(product->alpha, type_bits(product->factor_type), {1, 1}));
    operands_add(operands, TRACE_OPERAND_SCALE, READS,
                 ARRAY(product->beta, type_bits(product->factor_type), {1, 1}));
}

SELDOM static void add_pointer_arrays(struct operands *operands, const struct blas_product *product)
{
    const void *arrays[] = {product->left.start, product->right.start, product->out.start};

    for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
        operands_add(operands, TRACE_OPERAND_POINTERS, READS | MAYBE,
                     ARRAY(arrays[i], CHAR_BIT * sizeof(void *), {product->batches, 1}));
    operands_set_partial(operands);
}

static void describe(struct library_scope *scope, const struct blas_product *product, struct extent left,
                     struct extent right, struct extent out)
{
    struct operands *operands = &scope->operands;
    enum factor alpha = FACTOR_UNKNOWN, beta = FACTOR_UNKNOWN;
    int pointer_mode;

    /* With nothing to compute, cuBLAS may not look at any pointer. */
    if (unlikely(product->m <= 0 || product->n <= 0 || product->batches <= 0 ||
                 !begin(scope, product->handle, &pointer_mode)))
        return;
    if (likely(pointer_mode == CUBLAS_POINTER_MODE_HOST)) {
        alpha = factor_at(product->alpha, product->factor_type);
        beta = factor_at(product->beta, product->factor_type);
    } else {
        add_factors_on_device(operands, product);
    }
    if (unlikely(product->by_pointers)) {
        add_pointer_arrays(operands, product);
        return;
    }

    /* Where nothing is added, a kernel may skip the inputs, and with beta 1 the output too. */
    unsigned doubt = alpha == FACTOR_ZERO || left.inner <= 0 || left.outer <= 0 ? MAYBE : 0;
    add(operands, product, &product->left, READS | doubt, &left);
    add(operands, product, &product->right, READS | doubt, &right);
    if (beta != FACTOR_ZERO)
        add(operands, product, &product->out, beta == FACTOR_UNKNOWN ? READS | MAYBE : READS | doubt, &out);
    add(operands, product, &product->out, beta == FACTOR_ZERO ? WRITES : WRITES | doubt, &out);
}

HOT_PATH void describe_gemm(struct library_scope *scope, const struct blas_product *product)
{
    describe(scope, product, matrix(TRACE_OPERAND_A, product->left_operation, product->m, product->k),
             matrix(TRACE_OPERAND_B, product->right_operation, product->k, product->n),
             matrix(TRACE_OPERAND_C, CUBLAS_OP_N, product->m, product->n));
}

void describe_gemv(struct library_scope *scope, const struct blas_product *product)
{
    bool is_plain = product->left_operation == CUBLAS_OP_N;

    describe(scope, product, matrix(TRACE_OPERAND_A, CUBLAS_OP_N, product->m, product->n),
             vector(TRACE_OPERAND_X, is_plain ? product->n : product->m),
             vector(TRACE_OPERAND_Y, is_plain ? product->m : product->n));
}

/* A result on the host arrives by a copy, which has a record of its own. */
void describe_dot(struct library_scope *scope, const struct blas_product *product)
{
    struct operands *operands = &scope->operands;
    struct extent x = vector(TRACE_OPERAND_X, product->n), y = vector(TRACE_OPERAND_Y, product->n);
    struct extent result = vector(TRACE_OPERAND_RESULT, 1);
    int pointer_mode;

    if (!begin(scope, product->handle, &pointer_mode))
        return;
    add(operands, product, &product->left, READS, &x);
    add(operands, product, &product->right, READS, &y);
    if (pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
        add(operands, product, &product->out, WRITES, &result);
}
