#include "tests/recorder/probes/libraries/math.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#ifndef MAJOR
#define MAJOR 13
#endif

struct standin_math standin_math = {.major_version = MAJOR};

/* Surplus arguments do no harm. */
#define PRODUCT(name)                                                                                        \
    int name(void)                                                                                           \
    {                                                                                                        \
        standin_math.work();                                                                                 \
        return 0;                                                                                            \
    }
#define SETTER(name)                                                                                         \
    int name(void)                                                                                           \
    {                                                                                                        \
        return 0;                                                                                            \
    }

PRODUCT(cublasSgemm_v2)
PRODUCT(cublasZgemm_v2_64)
PRODUCT(cublasGemmEx)
PRODUCT(cublasSgemmBatched)
PRODUCT(cublasDgemv_v2)
PRODUCT(cublasHSSgemvStridedBatched)
PRODUCT(cublasDotEx)
PRODUCT(cublasLtMatmul)
PRODUCT(cudnnBackendExecute)
SETTER(cublasSetWorkspace_v2)
SETTER(cublasSetStream_v2)
SETTER(cublasDestroy_v2)
SETTER(cudnnBackendSetAttribute)

/* The longest signature. Its status shows which version was reached, and that the last arguments were. */
int cublasGemmStridedBatchedEx(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                               long k, long l, long m, long n, long o, long p, long q, long r, long s, long t,
                               int batches, int compute_type, int algorithm)
{
    (void)(a | b | c | d | e | f | g | h | i | j | k | l | m | n | o | p | q | r | s | t | compute_type);
    standin_math.work();
    return algorithm ? MAJOR * algorithm + batches : 0;
}

int cublasGetProperty(int type, int *value)
{
    *value = type == 0 ? standin_math.major_version : 0;
    return 0;
}

int cublasLtGetProperty(int type, int *value) __attribute__((alias("cublasGetProperty")));

int cublasGetPointerMode_v2(const struct blas_handle *handle, int *mode)
{
    *mode = handle->pointer_mode;
    return 0;
}

int cublasLtMatmulDescGetAttribute(const struct lt_descriptor *descriptor, int attribute, void *value,
                                   size_t size, size_t *written)
{
    memcpy(value, &descriptor->values[attribute], size);
    *written = size;
    return 0;
}

__typeof__(cublasLtMatmulDescGetAttribute) cublasLtMatrixLayoutGetAttribute
    __attribute__((alias("cublasLtMatmulDescGetAttribute")));

size_t cudnnGetVersion(void)
{
    return 91900;
}

/* As cuDNN finds the part of its own that does a call's work. */
void *look_up_inside(void *library, const char *name)
{
    void *volatile function = dlsym(library, name); /* no tail call */

    return function;
}

int cudnnBackendCreateDescriptor(int type, void **descriptor)
{
    *descriptor = malloc(sizeof type);
    return 0;
}

int cudnnBackendDestroyDescriptor(void *descriptor)
{
    free(descriptor);
    return 0;
}

/* The caller's array already holds the answer. */
int cudnnBackendGetAttribute(void *descriptor, int name, int type, int64_t requested, int64_t *count)
{
    (void)descriptor;
    (void)name;
    (void)type;
    *count = requested;
    return 0;
}
