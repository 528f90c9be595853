/*
 * Puts the patches into modules, and remembers which have them. That is best done as a module loads: it may
 * wait for running kernels, and a program whose kernels wait for each other loads them all beforehand.
 */
#ifndef PRELOAD_EXACT_KERNELS_PATCHING_H
#define PRELOAD_EXACT_KERNELS_PATCHING_H

#include "preload/exact/kernels/sanitizer_abi.h"

#include <stdbool.h>

enum patch_time {
    PATCH_NOW,
    PATCH_SOON,       /* at the next patching_catch_up */
    PATCH_ON_REQUEST, /* at the first one after a patching_request */
};

struct patched_kernel {
    uint32_t unseen; /* the causes that make every measurement of it partial */
    bool is_late;    /* a graph made earlier may run it without the patches */
};

void patching_start(const struct tool_functions *functions);

void patching_note_load(const struct tool_module *loaded, enum patch_time time);

/* For a module or a context that is about to end. */
void patching_forget(const void *handle);

/* A kernel that is about to be launched or captured is to be measured. Not in a callback. */
void patching_request(void *function);

/* For the current context. Not in a callback. */
void patching_catch_up(void);

bool is_patched(CUmodule module, const char *name, struct patched_kernel *kernel);

/* The patches are a module too, and their load is reported like any other. */
bool thread_is_patching(void);

/* Tells the user, once, and the trace. */
void report_measuring_failure(const char *what, int error);

#endif
