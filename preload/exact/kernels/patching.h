/*
 * Puts the patches into modules, and remembers which have them. That is best done as a module loads: it may
 * wait for running kernels, and a program whose kernels wait for each other loads them all beforehand.
 */
#ifndef PRELOAD_EXACT_KERNELS_PATCHING_H
#define PRELOAD_EXACT_KERNELS_PATCHING_H

#include "preload/exact/kernels/sanitizer_abi.h"

#include <stdbool.h>

struct patched_kernel {
    uint32_t unseen; /* the causes that make every measurement of it partial */
    bool is_late;    /* a graph made earlier may run it without the patches */
};

void patching_start(const struct tool_functions *functions);

/* With `on_request`, the module is left alone until a patching_request for one of its kernels. */
void patching_note_load(const struct tool_module *loaded, bool on_request);

/* For a module or a context that is about to end. */
void patching_forget(const void *handle);

/* A kernel that is about to be launched or captured is to be measured. Not in a callback. */
void patching_request(void *function);

/* Patches what had to wait, in the current context, unless a capture is open. Not in a callback. */
void patching_catch_up(void);

/* False if a capture is open or another thread is patching. Otherwise none can begin until they are admitted.
 */
bool patching_exclude_captures(void);
void patching_admit_captures(void);

/* Runs `load`, whose modules get no patches, unless a capture is open or another thread is patching. */
void patching_leave_alone(void (*load)(const void *), const void *data);

/* Before a capture begins, since patching would invalidate it. */
void patching_wait(void);

bool is_patched(CUmodule module, const char *name, struct patched_kernel *kernel);

/* The patches are a module too, and their load is reported like any other. */
bool thread_is_patching(void);

/* Tells the user, once, and the trace. */
void report_measuring_failure(const char *what, int error);

#endif
