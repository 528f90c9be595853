/* Writes each distinct machine code to the trace once. */
#ifndef PRELOAD_CUDA_CODE_SAVED_H
#define PRELOAD_CUDA_CODE_SAVED_H

#include "preload/cuda/code/cubin.h"
#include "trace/definitions.h"

bool code_is_saved(const struct machine_code *code);

/* Also describes it in `kernel`. `image` may be NULL, or have been unmapped or reused since the code was
 * hashed. */
void save_code(const struct machine_code *code, const unsigned char *image, struct trace_kernel *kernel);

#endif
