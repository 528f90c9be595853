/* Callbacks through the Sanitizer API, which also patches each module so that its kernels are measured. */
#ifndef PRELOAD_EXACT_KERNELS_SANITIZER_H
#define PRELOAD_EXACT_KERNELS_SANITIZER_H

#include "preload/cuda/callbacks/back_end.h"

extern const struct back_end sanitizer_back_end;

#endif
