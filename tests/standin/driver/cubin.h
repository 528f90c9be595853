// Reads kernels and variables from what nvcc makes. Like the real driver's, the input has no stated
// size, so it is trusted.
#ifndef STANDIN_DRIVER_CUBIN_H
#define STANDIN_DRIVER_CUBIN_H

#include <cuda.h>
#include <stdbool.h>

struct cubin_parameter {
    size_t offset, size;
};

enum cubin_symbol_kind {
    CUBIN_KERNEL,
    CUBIN_VARIABLE,
    CUBIN_MANAGED_VARIABLE
};

struct cubin_symbol {
    const char *name;
    enum cubin_symbol_kind kind;
    size_t size;               // of a variable, or of a kernel's arguments
    const void *initial_value; // NULL for zeros
    size_t parameter_count;
    struct cubin_parameter *parameters;
};

struct cubin {
    char *bytes;
    size_t size, symbol_count;
    struct cubin_symbol *symbols;
};

// Takes a cubin, an uncompressed fatbin or a fatbin wrapper, and keeps a copy of the cubin.
CUresult cubin_read(struct cubin *cubin, const void *image);
void cubin_free(struct cubin *cubin);
const struct cubin_symbol *cubin_find(const struct cubin *cubin, const char *name);

#endif
