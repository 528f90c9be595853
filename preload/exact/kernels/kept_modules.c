#include "preload/exact/kernels/kept_modules.h"

#include "preload/cuda/driver.h"
#include "preload/exact/kernels/patching.h"
#include "preload/ring/ring.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    OF_A_LIBRARY = 0 /* as a context: libraries belong to none */
};

struct kept_module {
    void *handle;
    uint16_t context;
    struct kept_module *next;
};

/* The lock is never held across a call of the driver. */
static struct {
    pthread_mutex_t lock;
    struct kept_module *first;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL bool is_unloading;

static bool is_kept(const void *handle)
{
    pthread_mutex_lock(&kept.lock);

    const struct kept_module *module = kept.first;
    while (module && module->handle != handle)
        module = module->next;
    pthread_mutex_unlock(&kept.lock);
    return module;
}

/* Without memory for the entry, it stays loaded for good. */
static void keep(void *handle, uint16_t context)
{
    struct kept_module *module = malloc(sizeof *module);

    if (!module)
        return;
    pthread_mutex_lock(&kept.lock);
    *module = (struct kept_module){handle, context, kept.first};
    kept.first = module;
    pthread_mutex_unlock(&kept.lock);
}

static struct kept_module *take_all(void)
{
    pthread_mutex_lock(&kept.lock);

    struct kept_module *all = kept.first;
    kept.first = NULL;
    pthread_mutex_unlock(&kept.lock);
    return all;
}

static void unload_kept(uint16_t context)
{
    for (struct kept_module *module = take_all(), *next; module; module = next) {
        if (module->context == OF_A_LIBRARY)
            driver_answers(cuLibraryUnload, module->handle);
        else if (module->context == context)
            driver_answers(cuModuleUnload, module->handle);
        else
            keep(module->handle, module->context);
        next = module->next;
        free(module);
    }
}

/* A context takes its modules with it, and their handles may come back. */
static void forget_kept(void)
{
    for (struct kept_module *module = take_all(), *next; module; module = next) {
        next = module->next;
        free(module);
    }
}

/* Unloading waits for the kernels that run, so it is only done where the program waits for them anyway. */
bool kept_modules_answer(const struct call *call, int *result)
{
    void *handle = pointer_argument(call, OBJECT);

    if (!call->record || !ring_is_open())
        return false;
    if (op_may_end_context(call->encoder->op))
        forget_kept();
    if (call->encoder->op != TRACE_OP_MODULE_UNLOAD || !handle)
        return false;

    bool is_library = strcmp(call->hook->name, "cuLibraryUnload") == 0;
    if (!is_library && !call->record->context)
        return false;
    *result = is_kept(handle) ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
    if (*result)
        return true;
    is_unloading = patching_exclude_captures();
    if (is_unloading)
        unload_kept(call->record->context);
    else
        keep(handle, is_library ? OF_A_LIBRARY : call->record->context);
    return !is_unloading;
}

void kept_modules_after(void)
{
    if (is_unloading)
        patching_admit_captures();
    is_unloading = false;
}
