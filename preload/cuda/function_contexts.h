/*
 * Which CUfunctions were looked up, and in which context: that explains a launch in another. Some may be
 * forgotten.
 */
#ifndef PRELOAD_CUDA_FUNCTION_CONTEXTS_H
#define PRELOAD_CUDA_FUNCTION_CONTEXTS_H

#include <stdbool.h>
#include <stdint.h>

void function_note_context(uint64_t function, uint16_t context_id);

/* 0 if it is not known, as for a CUkernel, which every context can launch. */
uint16_t function_context(uint64_t function);

/* A CUkernel's function in the current context has been looked up, and so loaded. */
void function_note_lookup(uint64_t kernel);
bool function_was_looked_up(uint64_t kernel);

#endif
