/* Where a kernel's addresses come from, by a pass over its machine code that needs no disassembler. */
#ifndef PRELOAD_EXACT_KERNELS_ADDRESS_FLOW_H
#define PRELOAD_EXACT_KERNELS_ADDRESS_FLOW_H

#include "preload/cuda/code/cubin.h"

/*
 * True if every address in global memory is computed from the arguments and the thread's place in the grid,
 * and nothing of the module's own is read or given away. Then the analyzer sees all of its accesses, and a
 * second copy of the module computes the same. False in any doubt.
 */
bool addresses_come_from_arguments(const struct machine_code *code, const unsigned char *bytes);

#endif
