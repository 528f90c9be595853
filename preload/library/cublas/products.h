/* The operands of cuBLAS's products, whichever of its many entry points was called. */
#ifndef PRELOAD_LIBRARY_CUBLAS_PRODUCTS_H
#define PRELOAD_LIBRARY_CUBLAS_PRODUCTS_H

#include "preload/library/cublas/types.h"
#include "preload/library/hook.h"

/* A matrix by columns, or a vector. */
struct blas_operand {
    const void *start;
    int type;
    int64_t step; /* from one column to the next, or one element */
    int64_t batch_stride;
};

/* out = alpha * left * right + beta * out, `batches` times. */
struct blas_product {
    void *handle;
    int left_operation, right_operation;
    int64_t m, n, k;
    const void *alpha, *beta;
    int factor_type;
    struct blas_operand left, right, out;
    int64_t batches;
    bool by_pointers; /* each operand is an array, on the device, of a pointer for each batch */
};

void describe_gemm(struct library_scope *scope, const struct blas_product *product);

/* The matrix is m by n, and k is unused. */
void describe_gemv(struct library_scope *scope, const struct blas_product *product);

/* Of n elements, with no factors. */
void describe_dot(struct library_scope *scope, const struct blas_product *product);

#endif
