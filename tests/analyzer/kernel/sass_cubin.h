/* The kernels of a cubin that the build made, as programs. */
#ifndef TESTS_ANALYZER_KERNEL_SASS_CUBIN_H
#define TESTS_ANALYZER_KERNEL_SASS_CUBIN_H

#include "analyzer/kernel/program.h"

/* Kernel names to struct program, for tests/kernels/`source`.cu. */
GHashTable *programs_in(const char *source, unsigned architecture);

struct trace_kernel *kernel_with(const struct trace_parameter *parameters, unsigned count);

#endif
