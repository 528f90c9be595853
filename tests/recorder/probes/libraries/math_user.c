/* A plugin that links the stand-in for cuBLAS, as a framework's extension does. */
#include <stddef.h>

int cublasGemmStridedBatchedEx();

int multiply(void *handle, const float *one, void *matrix)
{
    return cublasGemmStridedBatchedEx(handle, 0, 0, 1, 1, 1, one, matrix, 0, 1, 0LL, matrix, 0, 1, 0LL, one,
                                      matrix, 0, 1, 0LL, 3, 68, 10);
}
