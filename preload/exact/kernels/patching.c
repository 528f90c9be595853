#include "preload/exact/kernels/patching.h"

#include "preload/exact/kernels/measure.h"
#include "preload/exact/kernels/module_survey.h"
#include "trace/exact.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

extern const char footprint_patches[];

static const struct {
    enum tool_instruction instruction;
    uint32_t if_refused; /* the cause of a partial measurement; 0 if there can be none without it */
    const char *name;
} patches[] = {
    {INSTRUCTION_GLOBAL_ACCESS, 0, "on_access"},
    {INSTRUCTION_ASYNC_COPY, 0, "on_async_copy"},
    {INSTRUCTION_BULK_LOAD, TRACE_MEASUREMENT_BULK_COPIES, "on_bulk_load"},
    {INSTRUCTION_BULK_STORE, TRACE_MEASUREMENT_BULK_COPIES, "on_bulk_store"},
    {INSTRUCTION_BULK_REDUCTION, TRACE_MEASUREMENT_BULK_COPIES, "on_bulk_reduction"},
};

/* A context that has the patches, or a module that uses them. */
struct prepared {
    const void *handle;
    uint32_t unpatched; /* kinds of access, as causes */
    struct module_survey *survey;
};

static pthread_mutex_t api_lock = PTHREAD_MUTEX_INITIALIZER; /* the API wants patching serialized */

/* Launches take only this lock, so that none waits for another thread's patching, and through it for the GPU.
 */
static struct {
    pthread_mutex_t lock;
    void *tree;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL bool patching;

bool thread_is_patching(void)
{
    return patching;
}

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct prepared *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct prepared *)right)->handle;

    return (a > b) - (a < b);
}

/* Locked. */
static struct prepared *find(const void *handle)
{
    struct prepared **found = tfind(&(struct prepared){.handle = handle}, &known.tree, by_handle);

    return found ? *found : NULL;
}

static void forget(const void *handle)
{
    pthread_mutex_lock(&known.lock);

    struct prepared *gone = find(handle);
    if (gone) {
        tdelete(gone, &known.tree, by_handle);
        free(gone->survey);
        free(gone);
    }
    pthread_mutex_unlock(&known.lock);
}

void patching_forget_module(CUmodule module)
{
    forget(module);
}

void patching_forget_context(CUcontext context)
{
    forget(context);
}

/* Takes its survey. */
static void remember(struct prepared prepared)
{
    struct prepared *copy = malloc(sizeof *copy);

    pthread_mutex_lock(&known.lock);
    if (copy)
        *copy = prepared;
    if (!copy || !tsearch(copy, &known.tree, by_handle)) {
        free(prepared.survey);
        free(copy);
    }
    pthread_mutex_unlock(&known.lock);
}

static int add_patches(const struct tool_functions *tool, CUcontext context)
{
    pthread_mutex_lock(&known.lock);

    bool has_them = find(context);
    pthread_mutex_unlock(&known.lock);
    if (has_them)
        return 0;

    int error = tool->sanitizerAddPatches(footprint_patches, context);
    if (!error)
        remember((struct prepared){.handle = context});
    return error;
}

static int apply_patches(const struct tool_functions *tool, const struct tool_module *loaded,
                         uint32_t *unpatched)
{
    int error = add_patches(tool, loaded->context);

    for (size_t i = 0; i < ARRAY_SIZE(patches) && !error; i++) {
        error = tool->sanitizerPatchInstructions(patches[i].instruction, loaded->module, patches[i].name);
        if (error && patches[i].if_refused) {
            *unpatched |= patches[i].if_refused;
            error = 0;
        }
    }
    return error ? error : tool->sanitizerPatchModule(loaded->module);
}

void patch_module(const struct tool_functions *tool, const struct tool_module *loaded)
{
    struct prepared module = {loaded->module, TRACE_MEASUREMENT_TENSOR_COPIES | TRACE_MEASUREMENT_TEXTURES,
                              survey_module(loaded->cubin, loaded->size)};

    forget(loaded->module); /* a context's end may not report its modules */
    if (module.survey && !module.survey->is_wanted) {
        free(module.survey);
        return;
    }
    pthread_mutex_lock(&api_lock);
    patching = true;

    int error = apply_patches(tool, loaded, &module.unpatched);
    patching = false;
    pthread_mutex_unlock(&api_lock);
    if (!error) {
        remember(module);
        return;
    }
    free(module.survey);
    measure_fail("the Sanitizer API cannot patch a module for this GPU and driver", error);
}

bool is_patched(CUmodule module, const char *kernel, uint32_t *unseen)
{
    pthread_mutex_lock(&known.lock);

    const struct prepared *found = find(module);
    if (found)
        *unseen = found->unpatched & (found->survey ? special_accesses(found->survey, kernel) : UINT32_MAX);
    pthread_mutex_unlock(&known.lock);
    return found;
}
