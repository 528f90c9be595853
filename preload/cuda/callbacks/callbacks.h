/* Callbacks from a tools interface: the only view of a static runtime, and of code that the driver compiles.
 */
#ifndef PRELOAD_CUDA_CALLBACKS_CALLBACKS_H
#define PRELOAD_CUDA_CALLBACKS_CALLBACKS_H

#include "preload/cuda/call.h"

/* A cubin in one context. The bytes are promised only during the callback. */
struct module_image {
    const void *context;
    uint32_t id;
    const unsigned char *bytes;
    size_t size;
};

struct callback_handlers {
    /* The row for a runtime entry point, or NULL. */
    struct hook *(*hook_named)(const char *symbol);
    /* `words` has an entry for each of the hook's roles. `result` is NULL at entry. */
    void (*runtime_call)(struct hook *hook, uint64_t *words, const int *result);
    /* These two also come while the thread is busy. */
    void (*module_loaded)(const struct module_image *image);
    void (*module_unloading)(const struct module_image *image);
    /* Just before callbacks end for good. */
    void (*stopping)(void);
    /* In a child that was forked after cuInit, CUDA cannot work, and its locks may be held for ever. */
    bool (*is_forked_too_late)(void);
};

enum callback_coverage {
    CALLBACKS_OFF,
    CALLBACKS_STANDING_BY, /* nothing has needed them yet */
    CALLBACKS_RARE_CALLS,  /* rows marked ALWAYS */
    CALLBACKS_ALL_WATCHED,
};

struct back_end;

/*
 * Only the first call counts. Exact mode tries `exact` before CUPTI. With a shared runtime CUPTI only stands
 * by: once it has started, the driver calls it for every launch, whatever is enabled.
 */
void callbacks_start(const struct callback_handlers *handlers, const struct back_end *exact);

/*
 * Something is about to happen that only callbacks can see. Starting them takes the loader's lock, so a
 * helper does it, unless this thread is about to take that lock anyway.
 */
void callbacks_demand(bool is_entering_loader);

/* Only ever lowers it. CALLBACKS_OFF before the start keeps them from starting. */
void callbacks_limit(enum callback_coverage coverage);

enum callback_coverage callbacks_coverage(void);

static inline bool callbacks_are_on(void)
{
    return callbacks_coverage() > CALLBACKS_STANDING_BY;
}

#endif
