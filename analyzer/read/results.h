/* The names of result codes. */
#ifndef ANALYZER_READ_RESULTS_H
#define ANALYZER_READ_RESULTS_H

#include <stdbool.h>

/*
 * "cudaErrorInvalidValue" in the runtime's terms, else "CUDA_ERROR_INVALID_VALUE"; "error N" for a
 * code that is not known. The string is never freed.
 */
const char *result_name(int result, bool in_runtime_terms);

#endif
