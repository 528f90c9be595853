/* The entry points of cuBLAS's products. Each family of signatures is one macro; `index` is int or int64_t.
 */
#include "preload/library/cublas/products.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a type
#define GEMM(name, index, type)                                                                              \
    LIBRARY_CALL(name,                                                                                       \
                 (void *handle, int transa, int transb, index m, index n, index k, const void *alpha,        \
                  const void *A, index lda, const void *B, index ldb, const void *beta, void *C, index ldc), \
                 (handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc),                     \
                 describe_gemm(&scope, &(struct blas_product){handle,                                        \
                                                              transa,                                        \
                                                              transb,                                        \
                                                              m,                                             \
                                                              n,                                             \
                                                              k,                                             \
                                                              alpha,                                         \
                                                              beta,                                          \
                                                              type,                                          \
                                                              {A, type, lda, 0},                             \
                                                              {B, type, ldb, 0},                             \
                                                              {C, type, ldc, 0},                             \
                                                              1,                                             \
                                                              false}))

#define GEMM_STRIDED(name, index, type)                                                                      \
    LIBRARY_CALL(name,                                                                                       \
                 (void *handle, int transa, int transb, index m, index n, index k, const void *alpha,        \
                  const void *A, index lda, long long strideA, const void *B, index ldb, long long strideB,  \
                  const void *beta, void *C, index ldc, long long strideC, index batchCount),                \
                 (handle, transa, transb, m, n, k, alpha, A, lda, strideA, B, ldb, strideB, beta, C, ldc,    \
                  strideC, batchCount),                                                                      \
                 describe_gemm(&scope, &(struct blas_product){handle,                                        \
                                                              transa,                                        \
                                                              transb,                                        \
                                                              m,                                             \
                                                              n,                                             \
                                                              k,                                             \
                                                              alpha,                                         \
                                                              beta,                                          \
                                                              type,                                          \
                                                              {A, type, lda, strideA},                       \
                                                              {B, type, ldb, strideB},                       \
                                                              {C, type, ldc, strideC},                       \
                                                              batchCount,                                    \
                                                              false}))

#define GEMM_BATCHED(name, index, type)                                                                      \
    LIBRARY_CALL(                                                                                            \
        name,                                                                                                \
        (void *handle, int transa, int transb, index m, index n, index k, const void *alpha,                 \
         const void *Aarray, index lda, const void *Barray, index ldb, const void *beta, const void *Carray, \
         index ldc, index batchCount),                                                                       \
        (handle, transa, transb, m, n, k, alpha, Aarray, lda, Barray, ldb, beta, Carray, ldc, batchCount),   \
        describe_gemm(&scope, &(struct blas_product){handle,                                                 \
                                                     transa,                                                 \
                                                     transb,                                                 \
                                                     m,                                                      \
                                                     n,                                                      \
                                                     k,                                                      \
                                                     alpha,                                                  \
                                                     beta,                                                   \
                                                     type,                                                   \
                                                     {.start = Aarray},                                      \
                                                     {.start = Barray},                                      \
                                                     {.start = Carray},                                      \
                                                     batchCount,                                             \
                                                     true}))

#define GEMM_MIXED(name, index, factor)                                                                      \
    LIBRARY_CALL(                                                                                            \
        name,                                                                                                \
        (void *handle, int transa, int transb, index m, index n, index k, const void *alpha, const void *A,  \
         int Atype, index lda, const void *B, int Btype, index ldb, const void *beta, void *C, int Ctype,    \
         index ldc),                                                                                         \
        (handle, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, Ctype, ldc),         \
        describe_gemm(&scope, &(struct blas_product){handle,                                                 \
                                                     transa,                                                 \
                                                     transb,                                                 \
                                                     m,                                                      \
                                                     n,                                                      \
                                                     k,                                                      \
                                                     alpha,                                                  \
                                                     beta,                                                   \
                                                     factor,                                                 \
                                                     {A, Atype, lda, 0},                                     \
                                                     {B, Btype, ldb, 0},                                     \
                                                     {C, Ctype, ldc, 0},                                     \
                                                     1,                                                      \
                                                     false}))

#define GEMM_EX(name, index)                                                                                 \
    LIBRARY_CALL(name,                                                                                       \
                 (void *handle, int transa, int transb, index m, index n, index k, const void *alpha,        \
                  const void *A, int Atype, index lda, const void *B, int Btype, index ldb,                  \
                  const void *beta, void *C, int Ctype, index ldc, int computeType, int algo),               \
                 (handle, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, Ctype, ldc, \
                  computeType, algo),                                                                        \
                 describe_gemm(&scope, &(struct blas_product){handle,                                        \
                                                              transa,                                        \
                                                              transb,                                        \
                                                              m,                                             \
                                                              n,                                             \
                                                              k,                                             \
                                                              alpha,                                         \
                                                              beta,                                          \
                                                              factor_type(computeType, Ctype),               \
                                                              {A, Atype, lda, 0},                            \
                                                              {B, Btype, ldb, 0},                            \
                                                              {C, Ctype, ldc, 0},                            \
                                                              1,                                             \
                                                              false}))

#define GEMM_STRIDED_EX(name, index)                                                                         \
    LIBRARY_CALL(name,                                                                                       \
                 (void *handle, int transa, int transb, index m, index n, index k, const void *alpha,        \
                  const void *A, int Atype, index lda, long long strideA, const void *B, int Btype,          \
                  index ldb, long long strideB, const void *beta, void *C, int Ctype, index ldc,             \
                  long long strideC, index batchCount, int computeType, int algo),                           \
                 (handle, transa, transb, m, n, k, alpha, A, Atype, lda, strideA, B, Btype, ldb, strideB,    \
                  beta, C, Ctype, ldc, strideC, batchCount, computeType, algo),                              \
                 describe_gemm(&scope, &(struct blas_product){handle,                                        \
                                                              transa,                                        \
                                                              transb,                                        \
                                                              m,                                             \
                                                              n,                                             \
                                                              k,                                             \
                                                              alpha,                                         \
                                                              beta,                                          \
                                                              factor_type(computeType, Ctype),               \
                                                              {A, Atype, lda, strideA},                      \
                                                              {B, Btype, ldb, strideB},                      \
                                                              {C, Ctype, ldc, strideC},                      \
                                                              batchCount,                                    \
                                                              false}))

#define GEMM_BATCHED_EX(name, index)                                                                         \
    LIBRARY_CALL(name,                                                                                       \
                 (void *handle, int transa, int transb, index m, index n, index k, const void *alpha,        \
                  const void *Aarray, int Atype, index lda, const void *Barray, int Btype, index ldb,        \
                  const void *beta, const void *Carray, int Ctype, index ldc, index batchCount,              \
                  int computeType, int algo),                                                                \
                 (handle, transa, transb, m, n, k, alpha, Aarray, Atype, lda, Barray, Btype, ldb, beta,      \
                  Carray, Ctype, ldc, batchCount, computeType, algo),                                        \
                 describe_gemm(&scope, &(struct blas_product){handle,                                        \
                                                              transa,                                        \
                                                              transb,                                        \
                                                              m,                                             \
                                                              n,                                             \
                                                              k,                                             \
                                                              alpha,                                         \
                                                              beta,                                          \
                                                              factor_type(computeType, Ctype),               \
                                                              {.start = Aarray},                             \
                                                              {.start = Barray},                             \
                                                              {.start = Carray},                             \
                                                              batchCount,                                    \
                                                              true}))

#define GEMV(name, index, type)                                                                              \
    LIBRARY_CALL(name,                                                                                       \
                 (void *handle, int trans, index m, index n, const void *alpha, const void *A, index lda,    \
                  const void *x, index incx, const void *beta, void *y, index incy),                         \
                 (handle, trans, m, n, alpha, A, lda, x, incx, beta, y, incy),                               \
                 describe_gemv(&scope, &(struct blas_product){handle,                                        \
                                                              trans,                                         \
                                                              0,                                             \
                                                              m,                                             \
                                                              n,                                             \
                                                              0,                                             \
                                                              alpha,                                         \
                                                              beta,                                          \
                                                              type,                                          \
                                                              {A, type, lda, 0},                             \
                                                              {x, type, incx, 0},                            \
                                                              {y, type, incy, 0},                            \
                                                              1,                                             \
                                                              false}))

#define GEMV_STRIDED(name, index, factor, input, output)                                                     \
    LIBRARY_CALL(                                                                                            \
        name,                                                                                                \
        (void *handle, int trans, index m, index n, const void *alpha, const void *A, index lda,             \
         long long strideA, const void *x, index incx, long long stridex, const void *beta, void *y,         \
         index incy, long long stridey, index batchCount),                                                   \
        (handle, trans, m, n, alpha, A, lda, strideA, x, incx, stridex, beta, y, incy, stridey, batchCount), \
        describe_gemv(&scope, &(struct blas_product){handle,                                                 \
                                                     trans,                                                  \
                                                     0,                                                      \
                                                     m,                                                      \
                                                     n,                                                      \
                                                     0,                                                      \
                                                     alpha,                                                  \
                                                     beta,                                                   \
                                                     factor,                                                 \
                                                     {A, input, lda, strideA},                               \
                                                     {x, input, incx, stridex},                              \
                                                     {y, output, incy, stridey},                             \
                                                     batchCount,                                             \
                                                     false}))

#define GEMV_BATCHED(name, index, factor)                                                                    \
    LIBRARY_CALL(name,                                                                                       \
                 (void *handle, int trans, index m, index n, const void *alpha, const void *Aarray,          \
                  index lda, const void *xarray, index incx, const void *beta, const void *yarray,           \
                  index incy, index batchCount),                                                             \
                 (handle, trans, m, n, alpha, Aarray, lda, xarray, incx, beta, yarray, incy, batchCount),    \
                 describe_gemv(&scope, &(struct blas_product){handle,                                        \
                                                              trans,                                         \
                                                              0,                                             \
                                                              m,                                             \
                                                              n,                                             \
                                                              0,                                             \
                                                              alpha,                                         \
                                                              beta,                                          \
                                                              factor,                                        \
                                                              {.start = Aarray},                             \
                                                              {.start = xarray},                             \
                                                              {.start = yarray},                             \
                                                              batchCount,                                    \
                                                              true}))

#define DOT(name, index, type)                                                                               \
    LIBRARY_CALL(                                                                                            \
        name, (void *handle, index n, const void *x, index incx, const void *y, index incy, void *result),   \
        (handle, n, x, incx, y, incy, result),                                                               \
        describe_dot(&scope, &(struct blas_product){handle, .n = n, .left = {x, type, incx, 0},              \
                                                    .right = {y, type, incy, 0},                             \
                                                    .out = {result, type, 1, 0}, .batches = 1}))

#define DOT_EX(name, index)                                                                                  \
    LIBRARY_CALL(                                                                                            \
        name,                                                                                                \
        (void *handle, index n, const void *x, int xType, index incx, const void *y, int yType, index incy,  \
         void *result, int resultType, int executionType),                                                   \
        (handle, n, x, xType, incx, y, yType, incy, result, resultType, executionType),                      \
        describe_dot(&scope, &(struct blas_product){handle, .n = n, .left = {x, xType, incx, 0},             \
                                                    .right = {y, yType, incy, 0},                            \
                                                    .out = {result, resultType, 1, 0}, .batches = 1}))

// NOLINTEND(bugprone-macro-parentheses)

#define BOTH_WIDTHS(family, name, ...)                                                                       \
    family(name, int, ##__VA_ARGS__) family(name##_64, int64_t, ##__VA_ARGS__)

BOTH_WIDTHS(GEMM, cublasHgemm, CUDA_R_16F)
BOTH_WIDTHS(GEMM, cublasSgemm_v2, CUDA_R_32F)
BOTH_WIDTHS(GEMM, cublasDgemm_v2, CUDA_R_64F)
BOTH_WIDTHS(GEMM, cublasCgemm_v2, CUDA_C_32F)
BOTH_WIDTHS(GEMM, cublasZgemm_v2, CUDA_C_64F)
BOTH_WIDTHS(GEMM, cublasCgemm3m, CUDA_C_32F)
BOTH_WIDTHS(GEMM, cublasZgemm3m, CUDA_C_64F)
BOTH_WIDTHS(GEMM_MIXED, cublasSgemmEx, CUDA_R_32F)
BOTH_WIDTHS(GEMM_MIXED, cublasCgemmEx, CUDA_C_32F)
BOTH_WIDTHS(GEMM_MIXED, cublasCgemm3mEx, CUDA_C_32F)
BOTH_WIDTHS(GEMM_STRIDED, cublasHgemmStridedBatched, CUDA_R_16F)
BOTH_WIDTHS(GEMM_STRIDED, cublasSgemmStridedBatched, CUDA_R_32F)
BOTH_WIDTHS(GEMM_STRIDED, cublasDgemmStridedBatched, CUDA_R_64F)
BOTH_WIDTHS(GEMM_STRIDED, cublasCgemmStridedBatched, CUDA_C_32F)
BOTH_WIDTHS(GEMM_STRIDED, cublasCgemm3mStridedBatched, CUDA_C_32F)
BOTH_WIDTHS(GEMM_STRIDED, cublasZgemmStridedBatched, CUDA_C_64F)
BOTH_WIDTHS(GEMM_BATCHED, cublasHgemmBatched, CUDA_R_16F)
BOTH_WIDTHS(GEMM_BATCHED, cublasSgemmBatched, CUDA_R_32F)
BOTH_WIDTHS(GEMM_BATCHED, cublasDgemmBatched, CUDA_R_64F)
BOTH_WIDTHS(GEMM_BATCHED, cublasCgemmBatched, CUDA_C_32F)
BOTH_WIDTHS(GEMM_BATCHED, cublasCgemm3mBatched, CUDA_C_32F)
BOTH_WIDTHS(GEMM_BATCHED, cublasZgemmBatched, CUDA_C_64F)
BOTH_WIDTHS(GEMM_EX, cublasGemmEx)
BOTH_WIDTHS(GEMM_STRIDED_EX, cublasGemmStridedBatchedEx)
BOTH_WIDTHS(GEMM_BATCHED_EX, cublasGemmBatchedEx)

BOTH_WIDTHS(GEMV, cublasSgemv_v2, CUDA_R_32F)
BOTH_WIDTHS(GEMV, cublasDgemv_v2, CUDA_R_64F)
BOTH_WIDTHS(GEMV, cublasCgemv_v2, CUDA_C_32F)
BOTH_WIDTHS(GEMV, cublasZgemv_v2, CUDA_C_64F)
BOTH_WIDTHS(GEMV_STRIDED, cublasSgemvStridedBatched, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F)
BOTH_WIDTHS(GEMV_STRIDED, cublasDgemvStridedBatched, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F)
BOTH_WIDTHS(GEMV_STRIDED, cublasCgemvStridedBatched, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F)
BOTH_WIDTHS(GEMV_STRIDED, cublasZgemvStridedBatched, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F)
BOTH_WIDTHS(GEMV_STRIDED, cublasHSHgemvStridedBatched, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F)
BOTH_WIDTHS(GEMV_STRIDED, cublasHSSgemvStridedBatched, CUDA_R_32F, CUDA_R_16F, CUDA_R_32F)
BOTH_WIDTHS(GEMV_STRIDED, cublasTSTgemvStridedBatched, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF)
BOTH_WIDTHS(GEMV_STRIDED, cublasTSSgemvStridedBatched, CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F)
BOTH_WIDTHS(GEMV_BATCHED, cublasSgemvBatched, CUDA_R_32F)
BOTH_WIDTHS(GEMV_BATCHED, cublasDgemvBatched, CUDA_R_64F)
BOTH_WIDTHS(GEMV_BATCHED, cublasCgemvBatched, CUDA_C_32F)
BOTH_WIDTHS(GEMV_BATCHED, cublasZgemvBatched, CUDA_C_64F)
BOTH_WIDTHS(GEMV_BATCHED, cublasHSHgemvBatched, CUDA_R_32F)
BOTH_WIDTHS(GEMV_BATCHED, cublasHSSgemvBatched, CUDA_R_32F)
BOTH_WIDTHS(GEMV_BATCHED, cublasTSTgemvBatched, CUDA_R_32F)
BOTH_WIDTHS(GEMV_BATCHED, cublasTSSgemvBatched, CUDA_R_32F)

BOTH_WIDTHS(DOT, cublasSdot_v2, CUDA_R_32F)
BOTH_WIDTHS(DOT, cublasDdot_v2, CUDA_R_64F)
BOTH_WIDTHS(DOT, cublasCdotu_v2, CUDA_C_32F)
BOTH_WIDTHS(DOT, cublasCdotc_v2, CUDA_C_32F)
BOTH_WIDTHS(DOT, cublasZdotu_v2, CUDA_C_64F)
BOTH_WIDTHS(DOT, cublasZdotc_v2, CUDA_C_64F)
BOTH_WIDTHS(DOT_EX, cublasDotEx)
BOTH_WIDTHS(DOT_EX, cublasDotcEx)
