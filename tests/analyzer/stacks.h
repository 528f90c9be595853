/* Call stacks for the calls of a synthetic program. */
#ifndef TESTS_ANALYZER_STACKS_H
#define TESTS_ANALYZER_STACKS_H

#include "tests/analyzer/builder.h"

#define PACKAGES "/venv/lib/python3.12/site-packages/"
#define IN_TORCH PACKAGES "torch/lib/libtorch_cuda.so ? 1"

/*
 * Each frame, from the innermost outwards, is "PATH FUNCTION NUMBER". The number is a line in a .py file, and
 * an offset in any other. The function "?" is unknown.
 */
struct call *with_stack(struct call *call, const char *const *frames);
#define called_from(call, ...) with_stack(call, (const char *const[]){__VA_ARGS__, NULL})

/* Gives a launch a kernel of this name, with the parameters of the others. */
struct call *of_kernel(struct call *launch, const char *name);

#endif
