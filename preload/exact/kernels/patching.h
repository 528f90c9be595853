/* Puts the patches into modules as they load, and remembers which have them. */
#ifndef PRELOAD_EXACT_KERNELS_PATCHING_H
#define PRELOAD_EXACT_KERNELS_PATCHING_H

#include "preload/exact/kernels/sanitizer_abi.h"

#include <stdbool.h>

void patch_module(const struct tool_functions *tool, const struct tool_module *loaded);
void patching_forget_module(CUmodule module);
void patching_forget_context(CUcontext context);

/* If it is, `unseen` gets the causes that make every measurement of this kernel partial. */
bool is_patched(CUmodule module, const char *kernel, uint32_t *unseen);

/* The patches are a module too, and their load is reported like any other. */
bool thread_is_patching(void);

#endif
