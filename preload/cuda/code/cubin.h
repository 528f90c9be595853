/* Finds the kernels in a cubin, the ELF file that the driver loads. Trusts nothing in it. */
#ifndef PRELOAD_CUDA_CODE_CUBIN_H
#define PRELOAD_CUDA_CODE_CUBIN_H

#include "preload/util/base.h"

enum {
    INSTRUCTION_BYTES = 16
};

struct machine_code {
    uint64_t name_hash;
    uint64_t hash;                /* of the bytes, the architecture and the parameter base; never 0 */
    uint64_t name_offset, offset; /* in the image */
    uint32_t size;
    uint16_t architecture;
    uint16_t parameter_base;
    uint32_t system_calls; /* of assert, printf, malloc and free */
    bool triggers;         /* it may let a programmatic launch start before it ends */
};

/* An array to free, or NULL if the image cannot be read. */
struct machine_code *cubin_list_code(const unsigned char *image, size_t size, size_t *count);

/* Whether a second load would differ from the first in the code's bytes, or take much room for variables. */
bool cubin_resists_copying(const unsigned char *image, size_t size, const struct machine_code *code);

uint64_t cubin_name_hash(const char *name);
uint64_t cubin_code_hash(const struct machine_code *code, const unsigned char *bytes);

#endif
