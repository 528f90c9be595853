/* The modules of device code that callbacks have reported, and which of them holds a kernel. */
#ifndef PRELOAD_CUDA_CODE_IMAGES_H
#define PRELOAD_CUDA_CODE_IMAGES_H

#include "preload/cuda/callbacks/callbacks.h"
#include "preload/cuda/code/cubin.h"
#include "trace/definitions.h"

void images_add(const struct module_image *loaded);
void images_remove(const struct module_image *unloading);

/* The recorder's own subscription ends, so the unloading of those that it reported may go unnoticed. */
void images_orphan(void);

/* Without that subscription: whether loads are reported through the program's. */
void images_set_relayed(bool is_relayed);

/*
 * Callbacks name no CUmodule: what the thread loads between these two calls belongs to `module`. It needs no
 * report if its code is known otherwise.
 */
void images_begin_load(bool needs_report);
void images_end_load(const void *module);

/* The program has loaded this module or library, whose images may be reported later. */
void images_expect(const void *origin);

/* Puts the kernel's code in the trace, and says so in `kernel`, unless in doubt. `module` may be NULL. */
void images_save_kernel(const void *module, const void *origin, const char *name,
                        struct trace_kernel *kernel);

/* A copy, to be freed, of the image that holds the kernel; NULL if in doubt or not wanted. */
typedef bool code_filter(const unsigned char *image, size_t size, const struct machine_code *code);
unsigned char *images_copy(const void *module, const char *name, code_filter *is_wanted);

#endif
