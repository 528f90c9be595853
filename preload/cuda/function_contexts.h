/* The context in which each CUfunction was looked up, to explain a launch in another. Some may be forgotten.
 */
#ifndef PRELOAD_CUDA_FUNCTION_CONTEXTS_H
#define PRELOAD_CUDA_FUNCTION_CONTEXTS_H

#include <stdint.h>

void function_note_context(uint64_t function, uint16_t context_id);

/* 0 if it is not known, as for a CUkernel, which every context can launch. */
uint16_t function_context(uint64_t function);

#endif
