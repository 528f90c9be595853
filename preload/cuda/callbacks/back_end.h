/* What callbacks.c needs of a tools interface. Only one can have a subscriber at a time. */
#ifndef PRELOAD_CUDA_CALLBACKS_BACK_END_H
#define PRELOAD_CUDA_CALLBACKS_BACK_END_H

#include "preload/cuda/callbacks/callbacks.h"

enum {
    MOST_RUNTIME_IDS = 1024
};

struct back_end {
    bool (*subscribe)(const struct callback_handlers *handlers);
    /* Stops the callbacks of rows that are not marked ALWAYS. */
    void (*keep_rare_calls)(void);
    void (*unsubscribe)(void); /* NULL if a profiler would gain nothing by it */
};

extern const struct back_end cupti_back_end;

/* The row to watch for a name such as "cudaMemcpy_ptds_v7000", or NULL. */
struct hook *watched_hook(const struct callback_handlers *handlers, const char *name);

/* `members` is the call's arguments as a C structure. `result` is NULL at entry. */
void deliver_runtime_call(const struct callback_handlers *handlers, struct hook *hook, const void *members,
                          const int *result);

/* For CUPTI's callback on a module's load or unload. */
void deliver_cupti_module(const struct callback_handlers *handlers, uint32_t id, const void *details);

/* Tries `file` in each subfolder of CUDA_HOME, NVIDIA's wheels and /usr/local/cuda. The list ends with NULL.
 */
void *open_in_toolkit(const char *const *subfolders, const char *file);

#endif
