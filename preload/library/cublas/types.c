#include "preload/library/cublas/types.h"

#include "preload/library/cublas/abi.h"
#include "preload/util/base.h"

#include <limits.h>

enum {
    OLDEST_MAJOR = 11,
    NEWEST_MAJOR = 13,
    /* CUDA 12.0's headers lack these. */
    TYPE_8F_UE8M0 = 30,
    TYPE_4F_E2M1 = 33,
};

static const struct type {
    uint8_t bits;
    bool is_complex;
} types[] = {
    [CUDA_R_16F] = {16},   [CUDA_C_16F] = {32, true}, [CUDA_R_16BF] = {16},   [CUDA_C_16BF] = {32, true},
    [CUDA_R_32F] = {32},   [CUDA_C_32F] = {64, true}, [CUDA_R_64F] = {64},    [CUDA_C_64F] = {128, true},
    [CUDA_R_8I] = {8},     [CUDA_C_8I] = {16, true},  [CUDA_R_8U] = {8},      [CUDA_C_8U] = {16, true},
    [CUDA_R_32I] = {32},   [CUDA_C_32I] = {64, true}, [CUDA_R_8F_E4M3] = {8}, [CUDA_R_8F_E5M2] = {8},
    [TYPE_8F_UE8M0] = {8}, [TYPE_4F_E2M1] = {4},
};

bool cublas_version_is_known(int (*get_property)(int type, int *value))
{
    int major;

    return get_property && get_property(MAJOR_VERSION, &major) == 0 && major >= OLDEST_MAJOR &&
           major <= NEWEST_MAJOR;
}

unsigned type_bits(int type)
{
    return likely((unsigned)type < ARRAY_SIZE(types)) ? types[type].bits : 0;
}

bool type_is_complex(int type)
{
    return likely((unsigned)type < ARRAY_SIZE(types)) && types[type].is_complex;
}

HOT_CALL int factor_type(int compute_type, int result_type)
{
    switch (compute_type) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
        return CUDA_R_16F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
        return CUDA_R_32I;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
        return type_is_complex(result_type) ? CUDA_C_32F : CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT:
        return type_is_complex(result_type) ? CUDA_C_64F : CUDA_R_64F;
    default:
        return UNKNOWN_TYPE;
    }
}

/* The last byte of each part holds its sign, which a zero may have. */
HOT_CALL enum factor factor_at(const void *value, int type)
{
    const unsigned char *bytes = value;
    unsigned size = type_bits(type) / CHAR_BIT, part = type_is_complex(type) ? size / 2 : size, bits = 0;

    if (unlikely(!value || !size))
        return FACTOR_UNKNOWN;
    /* A part's size is a power of two. */
    for (unsigned i = 0; i < size; i++)
        bits |= bytes[i] & ((i + 1) & (part - 1) ? UINT8_MAX : INT8_MAX);
    return bits ? FACTOR_NOT_ZERO : FACTOR_ZERO;
}
