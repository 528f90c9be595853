#include "preload/exact/kernels/twins.h"

#include "preload/cuda/code/images.h"
#include "preload/cuda/driver.h"
#include "preload/exact/kernels/address_flow.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Each loads a whole module. */
enum {
    MOST_TWINS = 96,
    MOST_KERNELS = 1024
};

struct twin {
    CUcontext context; /* NULL once it or the module is gone */
    void *handle;    /* the program's. Kernels with one name and code may still differ in their constants. */
    CUmodule module; /* of the original */
    uint32_t shared_bytes; /* the most that a launch may ask for */
    unsigned char *image;  /* while it is due */
    char *name;
    CUfunction function; /* NULL until it is loaded, or if there can be none */
};

/* The lock is never held across a call of the driver, whose callbacks take it. */
static struct {
    pthread_mutex_t lock;
    struct twin all[MOST_KERNELS];
    unsigned count, ordered, due;
} twins = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool can_have_twin(const unsigned char *image, size_t size, const struct machine_code *code)
{
    return !cubin_resists_copying(image, size, code) &&
           addresses_come_from_arguments(code, image + code->offset);
}

static void order(struct twin *twin)
{
    CUfunction function;
    const char *name;
    CUmodule module;
    int cluster_width, shared_bytes;

    if (!driver_resolve_function(twin->handle, &function, &module) ||
        !driver_answers(cuFuncGetName, &name, function) ||
        !driver_answers(cuFuncGetAttribute, &cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                        function) ||
        cluster_width ||
        !driver_answers(cuFuncGetAttribute, &shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                        function))
        return;

    char *own_name = strdup(name);
    unsigned char *image = own_name ? images_copy(module, name, can_have_twin) : NULL;

    pthread_mutex_lock(&twins.lock);
    if (image && twin->context) {
        twin->module = module;
        twin->image = image;
        twin->name = own_name;
        twin->shared_bytes = shared_bytes;
        twins.ordered++;
        store_relaxed(&twins.due, twins.due + 1);
    } else {
        free(image);
        free(own_name);
    }
    pthread_mutex_unlock(&twins.lock);
}

/* Attributes of a launch may need ones of the function, which the twin lacks. */
static bool is_plain(const struct call *call, CUstream stream, CUcontext *context)
{
    const CUlaunchConfig *config = pointer_argument(call, DESCRIPTION);
    const struct trace_launch *launch = payload_of(call);
    CUcontext home;

    return !(launch->flags & TRACE_LAUNCH_COOPERATIVE) &&
           (!launch->function_context || launch->function_context == call->record->context) &&
           !(config && config->numAttrs) && driver_answers(cuCtxGetCurrent, context) && *context &&
           driver_answers(cuStreamGetCtx, stream, &home) && home == *context;
}

CUfunction twin_for(const struct call *call, CUstream stream)
{
    const struct trace_launch *launch = payload_of(call);
    void *handle = pointer_argument(call, FUNCTION);
    struct twin *twin = twins.all;
    CUcontext context;

    if (!is_plain(call, stream, &context))
        return NULL;
    pthread_mutex_lock(&twins.lock);
    while (twin < twins.all + twins.count && (twin->handle != handle || twin->context != context))
        twin++;

    bool is_known = twin < twins.all + twins.count;
    bool is_new = !is_known && twins.count < MOST_KERNELS && twins.ordered < MOST_TWINS;
    CUfunction function = is_known && launch->shared_bytes <= twin->shared_bytes ? twin->function : NULL;
    if (is_new)
        twins.all[twins.count++] = (struct twin){context, .handle = handle};
    pthread_mutex_unlock(&twins.lock);
    if (is_new)
        order(twin);
    return function;
}

bool twins_are_due(void)
{
    return load_relaxed(&twins.due);
}

/* Locked. */
static struct twin take_order(struct twin *twin)
{
    struct twin taken = *twin;

    store_relaxed(&twins.due, twins.due - (twin->image != NULL));
    twin->image = NULL;
    twin->name = NULL;
    return taken;
}

static CUfunction load(const struct twin *twin)
{
    CUfunction function;
    CUmodule module;

    return driver_answers(cuModuleLoadData, &module, twin->image) &&
                   driver_answers(cuModuleGetFunction, &function, module, twin->name) &&
                   driver_answers(cuFuncSetAttribute, function,
                                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)twin->shared_bytes)
               ? function
               : NULL;
}

void twins_load(void)
{
    CUcontext context;

    if (!driver_answers(cuCtxGetCurrent, &context))
        return;
    pthread_mutex_lock(&twins.lock);
    for (struct twin *twin = twins.all; twin < twins.all + twins.count; twin++) {
        if (twin->context != context || !twin->image)
            continue;

        struct twin taken = take_order(twin);
        pthread_mutex_unlock(&twins.lock);

        CUfunction function = load(&taken);
        free(taken.image);
        free(taken.name);
        pthread_mutex_lock(&twins.lock);
        twin->function = function;
    }
    pthread_mutex_unlock(&twins.lock);
}

void twins_forget(const void *handle)
{
    pthread_mutex_lock(&twins.lock);
    for (struct twin *twin = twins.all; twin < twins.all + twins.count; twin++) {
        if (twin->context != handle && twin->module != handle)
            continue;

        struct twin taken = take_order(twin);
        free(taken.image);
        free(taken.name);
        twin->context = NULL;
    }
    pthread_mutex_unlock(&twins.lock);
}
