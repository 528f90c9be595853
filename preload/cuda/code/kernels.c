#include "preload/cuda/code/kernels.h"

#include "preload/cuda/code/binaries.h"
#include "preload/cuda/code/images.h"
#include "preload/cuda/driver.h"
#include "preload/cuda/handle_epoch.h"
#include "preload/state/define.h"
#include "preload/util/arena.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_PARAMETERS = 4096,
    LONGEST_NAME = 16384
};

typedef CUresult parameter_query(void *handle, size_t index, size_t *offset, size_t *size);

static const struct kernel unknown;

/* By id. Threads' caches point into it, so a kernel is never freed. */
static struct {
    pthread_mutex_t lock;
    struct kernel **by_id;
    size_t capacity;
} kernels = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool make_room(uint32_t id)
{
    if (id < kernels.capacity)
        return true;

    size_t capacity = 2 * (size_t)id;
    struct kernel **grown = realloc(kernels.by_id, capacity * sizeof *grown);
    if (!grown)
        return false;
    memset(grown + kernels.capacity, 0, (capacity - kernels.capacity) * sizeof *grown);
    kernels.by_id = grown;
    kernels.capacity = capacity;
    return true;
}

static struct kernel *new_kernel(const struct trace_kernel *record, const char *name, uint32_t id)
{
    struct kernel *kernel =
        arena_allocate(sizeof *kernel + record->parameter_count * sizeof *record->parameters);

    if (!kernel)
        return NULL;
    *kernel = (struct kernel){.name_hash = hash_bytes(0, name, strlen(name)),
                              .id = id,
                              .flags = record->flags,
                              .parameter_count = record->parameter_count,
                              .is_dense = true};
    for (uint32_t i = 0; i < record->parameter_count; i++) {
        struct trace_parameter parameter = kernel->parameters[i] = record->parameters[i];

        kernel->is_dense &= parameter.offset - kernel->argument_bytes < (i ? sizeof(uint64_t) : 1);
        if (parameter.offset + parameter.size > (int)kernel->argument_bytes)
            kernel->argument_bytes = parameter.offset + parameter.size;
    }
    return kernel;
}

static const struct kernel *remember(const struct trace_kernel *record, const char *name, uint32_t id)
{
    struct kernel *kernel = NULL;

    pthread_mutex_lock(&kernels.lock);
    if (id && make_room(id)) {
        if (!kernels.by_id[id])
            kernels.by_id[id] = new_kernel(record, name, id);
        kernel = kernels.by_id[id];
    }
    pthread_mutex_unlock(&kernels.lock);
    return kernel ? kernel : &unknown;
}

/* The list ends at the first index that is an invalid value. */
static bool list_parameters(parameter_query *query, void *handle, struct trace_kernel *record)
{
    for (record->parameter_count = 0; query && record->parameter_count < MOST_PARAMETERS;) {
        size_t offset, size;
        CUresult result = query(handle, record->parameter_count, &offset, &size);

        if (result != CUDA_SUCCESS)
            return result == CUDA_ERROR_INVALID_VALUE;
        if (offset + size > TRACE_ARGUMENTS_MAX)
            return false;
        record->parameters[record->parameter_count++] = (struct trace_parameter){offset, size};
    }
    return false;
}

/* For a CUkernel this loads the module, as the launch is about to. False if that failed. */
static bool find_module(void *handle, bool is_function, CUmodule *module)
{
    CUfunction function = handle;
    bool loaded = is_function || driver_answers(cuKernelGetFunction, &function, handle);

    if (!loaded || !driver_answers(cuFuncGetModule, module, function))
        *module = NULL;
    return loaded;
}

/* Fills in the parameters and the code. False if the kernel could not be loaded. */
static bool examine(void *handle, bool is_function, const char *name, struct trace_kernel *record)
{
    const void *origin = binaries_origin_of(handle, is_function);
    CUmodule module;

    images_begin_load(!binaries_hold(origin));
    if (!(is_function && list_parameters(driver()->cuFuncGetParamInfo, handle, record)) &&
        !list_parameters(driver()->cuKernelGetParamInfo, handle, record))
        *record = (struct trace_kernel){.flags = TRACE_KERNEL_NO_LAYOUT};

    bool is_loaded = find_module(handle, is_function, &module);
    images_end_load(module);
    if (!is_loaded)
        return false;
    if (!binaries_save_kernel(origin, name, record))
        images_save_kernel(module, origin, name, record);
    return true;
}

/* `settled` is false if asking again may tell more: the thread may have no context yet. */
static const struct kernel *describe(void *handle, bool *settled)
{
    const char *name = NULL;
    bool is_function = driver_answers(cuFuncGetName, &name, handle);

    if (!is_function && !driver_answers(cuKernelGetName, &name, handle))
        return &unknown;

    struct trace_kernel *record = calloc(1, sizeof *record + MOST_PARAMETERS * sizeof *record->parameters);
    char *bounded_name = strndup(name ? name : "", LONGEST_NAME);
    const struct kernel *kernel = &unknown;
    if (record && bounded_name) {
        *settled = examine(handle, is_function, name ? name : "", record) &&
                   (!(record->flags & TRACE_KERNEL_NO_LAYOUT) || !driver()->cuFuncGetParamInfo);

        size_t size = sizeof *record + record->parameter_count * sizeof *record->parameters;
        kernel = remember(record, bounded_name,
                          define(TRACE_KERNEL, record, size, bounded_name, strlen(bounded_name) + 1));
    }
    free(bounded_name);
    free(record);
    return kernel;
}

const struct kernel *kernel_if_known(struct cache *cache, void *handle)
{
    if (!handle)
        return &unknown;
    cache_expect_epoch(cache, handle_epoch());
    return (const struct kernel *)cache_find(cache, (uintptr_t)handle)->value;
}

const struct kernel *kernel_for(struct cache *cache, void *handle)
{
    const struct kernel *known = kernel_if_known(cache, handle);

    if (likely(known))
        return known;

    bool settled = !driver()->cuFuncGetParamInfo;
    const struct kernel *kernel = describe(handle, &settled);
    if (settled)
        cache_add(cache, (uintptr_t)handle, (uintptr_t)kernel);
    return kernel;
}
