/* What cuBLAS and cuBLASLt share: versions, element types, and the factors alpha and beta. */
#ifndef PRELOAD_LIBRARY_CUBLAS_TYPES_H
#define PRELOAD_LIBRARY_CUBLAS_TYPES_H

#include <library_types.h>
#include <stdbool.h>

/* Takes cublasGetProperty or cublasLtGetProperty, or NULL. Another version may mean other things by its
 * arguments. */
bool cublas_version_is_known(int (*get_property)(int type, int *value));

/* Of a cudaDataType. 0 bits if it is unknown. */
unsigned type_bits(int type);
bool type_is_complex(int type);

enum {
    UNKNOWN_TYPE = -1
};

/* The type of alpha and beta, for a cublasComputeType_t and the type of the result. */
int factor_type(int compute_type, int result_type);

enum factor {
    FACTOR_UNKNOWN,
    FACTOR_ZERO,
    FACTOR_NOT_ZERO,
};

/* Reads alpha or beta in host memory. */
enum factor factor_at(const void *value, int type);

#endif
