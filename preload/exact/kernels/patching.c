#include "preload/exact/kernels/patching.h"

#include "preload/cuda/capture.h"
#include "preload/cuda/driver.h"
#include "preload/exact/kernels/module_survey.h"
#include "preload/ring/ring.h"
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

/* A module with a wanted kernel, or a context that has the patches. */
struct target {
    const void *handle;
    CUcontext context;
    enum {
        UNWANTED_SO_FAR,
        DUE,
        IN_HAND,
        PATCHED
    } state;
    bool is_late;
    uint32_t unpatched; /* kinds of access, as causes */
    struct module_survey *survey;
    struct target *next_due;
};

static const struct tool_functions *tool;
static pthread_mutex_t api_lock = PTHREAD_MUTEX_INITIALIZER; /* the API wants patching serialized */

/* Callbacks wait only for this lock, which is never held across a call of the driver. */
static struct {
    pthread_mutex_t lock;
    void *tree;
    struct target *due;
    bool has_unwanted;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL bool patching;

void patching_start(const struct tool_functions *functions)
{
    tool = functions;
}

bool thread_is_patching(void)
{
    return patching;
}

void report_measuring_failure(const char *what, int error)
{
    static bool has_failed;

    if (!__atomic_exchange_n(&has_failed, true, __ATOMIC_RELAXED))
        say("%s (error %d), so some kernels will not be measured", what, error);
    if (ring_is_open())
        ring_set_flag(TRACE_FILE_MEASURING_FAILED);
}

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct target *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct target *)right)->handle;

    return (a > b) - (a < b);
}

/* Locked. */
static struct target *find(const void *handle)
{
    struct target **found = tfind(&(struct target){.handle = handle}, &known.tree, by_handle);

    return found ? *found : NULL;
}

/* Locked. */
static void make_due(struct target *module)
{
    module->state = DUE;
    module->next_due = known.due;
    store_relaxed(&known.due, module);
}

void patching_forget(const void *handle)
{
    pthread_mutex_lock(&known.lock);

    struct target *gone = find(handle);
    for (struct target **link = &known.due; *link;)
        if (*link == gone || (*link)->context == handle)
            store_relaxed(link, (*link)->next_due);
        else
            link = &(*link)->next_due;
    if (gone) {
        tdelete(gone, &known.tree, by_handle);
        free(gone->survey);
        free(gone);
    }
    pthread_mutex_unlock(&known.lock);
}

/* Takes its survey. */
static void remember(struct target entry)
{
    struct target *copy = malloc(sizeof *copy);

    pthread_mutex_lock(&known.lock);
    if (copy)
        *copy = entry;
    if (!copy || !tsearch(copy, &known.tree, by_handle)) {
        free(entry.survey);
        free(copy);
    } else if (entry.state == DUE) {
        make_due(copy);
    } else if (entry.state == UNWANTED_SO_FAR) {
        store_relaxed(&known.has_unwanted, true);
    }
    pthread_mutex_unlock(&known.lock);
}

static int add_patches(CUcontext context)
{
    pthread_mutex_lock(&known.lock);

    bool has_them = find(context);
    pthread_mutex_unlock(&known.lock);
    if (has_them)
        return 0;

    int error = tool->sanitizerAddPatches(footprint_patches, context);
    if (!error)
        remember((struct target){.handle = context, .state = PATCHED});
    return error;
}

static int apply_patches(CUcontext context, CUmodule module, uint32_t *unpatched)
{
    int error = add_patches(context);

    for (size_t i = 0; i < ARRAY_SIZE(patches) && !error; i++) {
        error = tool->sanitizerPatchInstructions(patches[i].instruction, module, patches[i].name);
        if (error && patches[i].if_refused) {
            *unpatched |= patches[i].if_refused;
            error = 0;
        }
    }
    return error ? error : tool->sanitizerPatchModule(module);
}

/* Needs api_lock. The module's entry is IN_HAND. */
static void patch(CUcontext context, CUmodule module)
{
    uint32_t unpatched = TRACE_MEASUREMENT_TENSOR_COPIES | TRACE_MEASUREMENT_TEXTURES;

    patching = true;

    int error = apply_patches(context, module, &unpatched);
    patching = false;
    if (error) {
        report_measuring_failure("the Sanitizer API cannot patch a module for this GPU and driver", error);
        return;
    }
    pthread_mutex_lock(&known.lock);

    struct target *entry = find(module);
    if (entry) {
        entry->state = PATCHED;
        entry->unpatched = unpatched;
    }
    pthread_mutex_unlock(&known.lock);
}

/* Never waits: the lock's holder may be waiting for a lock of the driver's that this thread holds. */
bool patching_exclude_captures(void)
{
    if (pthread_mutex_trylock(&api_lock) != 0)
        return false;
    if (!capture_is_open())
        return true;
    pthread_mutex_unlock(&api_lock);
    return false;
}

void patching_admit_captures(void)
{
    pthread_mutex_unlock(&api_lock);
}

void patching_leave_alone(void (*load)(const void *), const void *data)
{
    if (!patching_exclude_captures())
        return;
    patching = true;
    load(data);
    patching = false;
    patching_admit_captures();
}

void patching_note_load(const struct tool_module *loaded, bool on_request)
{
    struct target module = {loaded->module, loaded->context, on_request ? UNWANTED_SO_FAR : DUE,
                            .is_late = true, .survey = survey_module(loaded->cubin, loaded->size)};

    patching_forget(loaded->module); /* a context's end may not report its modules */
    if (module.survey && !module.survey->is_wanted) {
        free(module.survey);
        return;
    }
    if (on_request || !patching_exclude_captures()) {
        remember(module);
        return;
    }
    module.state = IN_HAND;
    module.is_late = false;
    remember(module);
    patch(loaded->context, loaded->module);
    patching_admit_captures();
}

void patching_request(void *function)
{
    CUfunction loaded;
    CUmodule module;

    if (!load_relaxed(&known.has_unwanted) || !function ||
        !driver_resolve_function(function, &loaded, &module))
        return;
    pthread_mutex_lock(&known.lock);

    struct target *entry = find(module);
    if (entry && entry->state == UNWANTED_SO_FAR)
        make_due(entry);
    pthread_mutex_unlock(&known.lock);
}

static CUmodule take_due(CUcontext context)
{
    struct target **link = &known.due;
    CUmodule module = NULL;

    pthread_mutex_lock(&known.lock);
    while (*link && (*link)->context != context)
        link = &(*link)->next_due;
    if (*link) {
        module = (CUmodule)(*link)->handle;
        (*link)->state = IN_HAND;
        store_relaxed(link, (*link)->next_due);
    }
    pthread_mutex_unlock(&known.lock);
    return module;
}

void patching_catch_up(void)
{
    CUcontext context;

    if (!load_relaxed(&known.due) || !driver_answers(cuCtxGetCurrent, &context))
        return;
    pthread_mutex_lock(&api_lock);
    for (CUmodule module; !capture_is_open() && (module = take_due(context));)
        patch(context, module);
    pthread_mutex_unlock(&api_lock);
}

void patching_wait(void)
{
    pthread_mutex_lock(&api_lock);
    pthread_mutex_unlock(&api_lock);
}

bool is_patched(CUmodule module, const char *name, struct patched_kernel *kernel)
{
    pthread_mutex_lock(&known.lock);

    const struct target *found = find(module);
    bool is_ready = found && found->state == PATCHED;
    if (is_ready)
        *kernel = (struct patched_kernel){
            found->unpatched & (found->survey ? special_accesses(found->survey, name) : UINT32_MAX),
            found->is_late};
    pthread_mutex_unlock(&known.lock);
    return is_ready;
}
