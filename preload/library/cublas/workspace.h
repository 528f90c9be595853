/* The workspace that a program has given to each cuBLAS handle. cuBLAS has no call that reads it back. */
#ifndef PRELOAD_LIBRARY_CUBLAS_WORKSPACE_H
#define PRELOAD_LIBRARY_CUBLAS_WORKSPACE_H

#include "preload/library/operands.h"

/* Adds nothing for a handle that uses cuBLAS's own pool, which cuBLAS keeps in order. */
void workspace_add(struct operands *operands, const void *handle);

#endif
