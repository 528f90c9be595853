/* Writes each distinct machine code to the trace once. The caller holds a lock. */
#ifndef PRELOAD_CUDA_CODE_SAVED_H
#define PRELOAD_CUDA_CODE_SAVED_H

#include "preload/cuda/code/cubin.h"

/* True if the trace holds the code now. `place` may have been unmapped or reused since it was hashed. */
bool save_code(const struct machine_code *code, const unsigned char *place);

#endif
