/* A stand-in for cuBLAS, cuBLASLt and cuDNN in one library. It computes nothing: each product calls the probe
 * back. */
#ifndef TESTS_RECORDER_PROBES_LIBRARIES_MATH_H
#define TESTS_RECORDER_PROBES_LIBRARIES_MATH_H

#include <stdint.h>

/* The descriptors of cuBLASLt: a value for each attribute. */
struct lt_descriptor {
    int64_t values[40];
};

struct blas_handle {
    int pointer_mode;
};

/* What the probe sets, through the library's `standin_math`. */
struct standin_math {
    void (*work)(void);
    int major_version;
};

#endif
