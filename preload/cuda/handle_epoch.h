/* Whatever is cached by a CUDA handle is valid for one epoch. */
#ifndef PRELOAD_CUDA_HANDLE_EPOCH_H
#define PRELOAD_CUDA_HANDLE_EPOCH_H

#include <stdint.h>

/* A context has ended, or a module: the driver may reuse the handles. */
void handle_epoch_advance(void);
uint32_t handle_epoch(void);

#endif
