/* The recorder as an NVTX tool. */
#ifndef PRELOAD_NVTX_NVTX_H
#define PRELOAD_NVTX_NVTX_H

#include <stdint.h>

/* Every binary has its own copy of NVTX, which calls this once. Gives 0 on failure. */
int nvtx_attach(const void *(*get_table)(uint32_t id));

#endif
