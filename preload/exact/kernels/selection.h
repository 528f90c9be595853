/* Which kernels the user wants measured. */
#ifndef PRELOAD_EXACT_KERNELS_SELECTION_H
#define PRELOAD_EXACT_KERNELS_SELECTION_H

#include <stdbool.h>

void selection_start(void);

/* `name` is mangled, or NULL if it is not known. */
bool selection_has(const char *name);

#endif
