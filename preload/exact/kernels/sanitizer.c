
#include "preload/exact/kernels/sanitizer.h"

#include "preload/exact/kernels/measure.h"
#include "preload/exact/kernels/sanitizer_abi.h"
#include "preload/exact/kernels/stream_buffer.h"
#include "preload/util/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <search.h>

extern const char footprint_patches[];

static const struct {
    enum tool_instruction instruction;
    const char *name;
} patches[] = {
    {INSTRUCTION_GLOBAL_ACCESS, "on_access"},          {INSTRUCTION_ASYNC_COPY, "on_async_copy"},
    {INSTRUCTION_BULK_LOAD, "on_bulk_load"},           {INSTRUCTION_BULK_STORE, "on_bulk_store"},
    {INSTRUCTION_BULK_REDUCTION, "on_bulk_reduction"},
};

static struct {
    struct tool_functions call;
    const struct callback_handlers *handlers;
    void *subscriber;
    struct hook *watched[MOST_RUNTIME_IDS];
    bool is_named[MOST_RUNTIME_IDS];

    pthread_mutex_t lock; /* the API wants patching serialized */
    void *prepared;       /* a tree of the contexts that have the patches, and the modules that use them */
    bool has_complained;
} tool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The patches are a module too, and their load is reported like any other. */
static THREAD_LOCAL bool patching;

static int by_address(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Only the first patch is essential: an older library does not know bulk copies. */
static int apply_patches(const struct tool_module *loaded)
{
    int error = 0;

    if (!tfind(loaded->context, &tool.prepared, by_address)) {
        if ((error = tool.call.sanitizerAddPatches(footprint_patches, loaded->context)))
            return error;
        tsearch(loaded->context, &tool.prepared, by_address);
    }
    for (size_t i = ARRAY_SIZE(patches); i--;)
        error = tool.call.sanitizerPatchInstructions(patches[i].instruction, loaded->module, patches[i].name);
    return error ? error : tool.call.sanitizerPatchModule(loaded->module);
}

static void patch(const struct tool_module *loaded)
{
    pthread_mutex_lock(&tool.lock);
    patching = true;

    int error = apply_patches(loaded);
    if (!error)
        tsearch(loaded->module, &tool.prepared, by_address);
    else if (!tool.has_complained)
        say("the Sanitizer API cannot patch a module (error %d); its kernels will not be measured", error);
    tool.has_complained |= error != 0;
    patching = false;
    pthread_mutex_unlock(&tool.lock);
}

static void forget(const void *context_or_module)
{
    pthread_mutex_lock(&tool.lock);
    tdelete(context_or_module, &tool.prepared, by_address);
    pthread_mutex_unlock(&tool.lock);
}

static void on_resource(enum tool_callback id, const struct tool_module *details)
{
    if (id == RESOURCE_CONTEXT_ENDING) {
        forget(details->context);
        stream_buffers_forget_context(details->context);
        return;
    }

    struct module_image image = {details->context, (uint32_t)hash_word(0, (uintptr_t)details->module),
                                 details->cubin, details->size};
    if (id == RESOURCE_MODULE_LOADED) {
        tool.handlers->module_loaded(&image);
        patch(details);
    } else {
        tool.handlers->module_unloading(&image);
        forget(details->module);
    }
}

/* Always set, so that no kernel is left with the table of an earlier launch. */
static void on_launch(const struct tool_launch *launch, CUgraphNode node)
{
    pthread_mutex_lock(&tool.lock);

    bool is_patched = tfind(launch->module, &tool.prepared, by_address);
    pthread_mutex_unlock(&tool.lock);
    if (is_patched && tool.call.sanitizerSetLaunchCallbackData(
                          launch->launch_handle, launch->function, launch->stream_handle,
                          measure_kernel(launch->name, (uintptr_t)node, launch->grid_id)) != 0)
        measure_abandon_launch();
}

/* This interface cannot name an id beforehand, so each is looked up when it first comes. */
static void on_runtime_call(uint32_t id, const struct tool_call *call)
{
    if (id >= MOST_RUNTIME_IDS)
        return;
    if (!load_acquire(&tool.is_named[id])) {
        store_relaxed(&tool.watched[id], call->name ? watched_hook(tool.handlers, call->name) : NULL);
        store_release(&tool.is_named[id], true);
    }

    struct hook *hook = load_relaxed(&tool.watched[id]);
    if (hook)
        deliver_runtime_call(tool.handlers, hook, call->arguments, call->is_exit ? call->result : NULL);
}

static void on_callback(void *unused, enum tool_domain domain, uint32_t id, const void *details)
{
    const struct tool_node *node = details;
    int saved_errno = errno;

    (void)unused;
    if (patching || stream_buffer_is_loading())
        return;
    if (domain == DOMAIN_RUNTIME)
        on_runtime_call(id, details);
    else if (domain == DOMAIN_RESOURCE)
        on_resource(id, details);
    else if (domain == DOMAIN_LAUNCH)
        on_launch(details, NULL);
    else if (domain == DOMAIN_GRAPHS && node->type == CU_GRAPH_NODE_TYPE_KERNEL)
        on_launch(&node->launch, node->node);
    errno = saved_errno;
}

static bool load_functions(void)
{
    static const char *const subfolders[] = {"compute-sanitizer", "lib", NULL};
    static const char file[] = "libsanitizer-public.so";
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

    if (!library && !(library = open_in_toolkit(subfolders, file)))
        return false;
#define FIND(name) (tool.call.name = real_dlsym()(library, #name))
    return FIND(sanitizerSubscribe) && FIND(sanitizerUnsubscribe) && FIND(sanitizerEnableCallback) &&
           FIND(sanitizerEnableDomain) && FIND(sanitizerAddPatches) && FIND(sanitizerPatchInstructions) &&
           FIND(sanitizerPatchModule) && FIND(sanitizerSetLaunchCallbackData);
}

static bool subscribe(const struct callback_handlers *handlers)
{
    static const struct {
        enum tool_domain domain;
        enum tool_callback id;
    } wanted[] = {
        {DOMAIN_RESOURCE, RESOURCE_CONTEXT_ENDING}, {DOMAIN_RESOURCE, RESOURCE_MODULE_UNLOADING},
        {DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED},  {DOMAIN_LAUNCH, LAUNCH_BEGINNING},
        {DOMAIN_GRAPHS, GRAPHS_NODE_BEGINNING},
    };

    tool.handlers = handlers;
    if (!load_functions() || tool.call.sanitizerSubscribe(&tool.subscriber, on_callback, NULL) != 0)
        return false;

    int error = tool.call.sanitizerEnableDomain(true, tool.subscriber, DOMAIN_RUNTIME);
    for (size_t i = 0; i < ARRAY_SIZE(wanted) && !error; i++)
        error = tool.call.sanitizerEnableCallback(true, tool.subscriber, wanted[i].domain, wanted[i].id);
    if (error)
        tool.call.sanitizerUnsubscribe(tool.subscriber);
    else
        measure_start();
    return !error;
}

static void unsubscribe(void)
{
    tool.call.sanitizerUnsubscribe(tool.subscriber);
}

const struct back_end sanitizer_back_end = {.subscribe = subscribe, .unsubscribe = unsubscribe};
