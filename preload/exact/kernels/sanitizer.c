
#include "preload/exact/kernels/sanitizer.h"

#include "preload/exact/kernels/forked_child.h"
#include "preload/exact/kernels/measure.h"
#include "preload/exact/kernels/patching.h"
#include "preload/exact/kernels/stream_buffer.h"
#include "preload/exact/kernels/twins.h"
#include "preload/util/loader.h"

#include <dlfcn.h>
#include <errno.h>

/* This interface cannot name an id, but its ids are CUPTI's. The Makefile lists them from that header. */
static const char *const runtime_names[MOST_RUNTIME_IDS] = {
#include "runtime_names.inc"
};

static struct {
    struct tool_functions call;
    const struct callback_handlers *handlers;
    void *subscriber;
    struct hook *watched[MOST_RUNTIME_IDS];
} tool;

static void on_resource(enum tool_callback id, const struct tool_module *details)
{
    if (id == RESOURCE_CONTEXT_ENDING) {
        patching_forget(details->context);
        stream_buffers_forget_context(details->context);
        twins_forget(details->context);
        return;
    }

    struct module_image image = {details->context, (uint32_t)hash_word(0, (uintptr_t)details->module),
                                 details->cubin, details->size};
    if (id == RESOURCE_MODULE_LOADED) {
        tool.handlers->module_loaded(&image);
        patching_note_load(details, measure_spares_module());
    } else {
        tool.handlers->module_unloading(&image);
        patching_forget(details->module);
        twins_forget(details->module);
    }
}

/* Always set, so that no kernel is left with the table of an earlier launch. */
static void on_launch(const struct tool_launch *launch, CUgraphNode node)
{
    struct patched_kernel kernel;

    if (!is_patched(launch->module, launch->name, &kernel))
        return;

    void *table = measure_kernel(launch->name, kernel, (uintptr_t)node, launch->grid_id);
    if (tool.call.sanitizerSetLaunchCallbackData(launch->launch_handle, launch->function,
                                                 launch->stream_handle, table) != 0)
        measure_abandon_launch();
}

static void on_runtime_call(uint32_t id, const struct tool_call *call)
{
    if (id < MOST_RUNTIME_IDS && tool.watched[id])
        deliver_runtime_call(tool.handlers, tool.watched[id], call->arguments,
                             call->is_exit ? call->result : NULL);
}

static void on_callback(void *unused, enum tool_domain domain, uint32_t id, const void *details)
{
    const struct tool_node *node = details;
    int saved_errno = errno;

    (void)unused;
    if (thread_is_patching() || stream_buffer_is_loading())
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
           FIND(sanitizerAddPatches) && FIND(sanitizerPatchInstructions) && FIND(sanitizerPatchModule) &&
           FIND(sanitizerSetLaunchCallbackData);
}

/* Not the whole domain: for a callback the runtime looks into the call's stream, which may be destroyed. */
static void watch_runtime_calls(void)
{
    for (uint32_t id = 0; id < MOST_RUNTIME_IDS; id++)
        if (runtime_names[id] && (tool.watched[id] = watched_hook(tool.handlers, runtime_names[id])))
            tool.call.sanitizerEnableCallback(true, tool.subscriber, DOMAIN_RUNTIME, id);
}

static void keep_rare_calls(void)
{
    for (uint32_t id = 0; id < MOST_RUNTIME_IDS; id++)
        if (tool.watched[id] && tool.watched[id]->watch != ALWAYS)
            tool.call.sanitizerEnableCallback(false, tool.subscriber, DOMAIN_RUNTIME, id);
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
    patching_start(&tool.call);
    if (!load_functions() || tool.call.sanitizerSubscribe(&tool.subscriber, on_callback, NULL) != 0)
        return false;

    int error = 0;
    forked_child_spare_parent(tool.call.sanitizerSubscribe);
    watch_runtime_calls();
    for (size_t i = 0; i < ARRAY_SIZE(wanted) && !error; i++)
        error = tool.call.sanitizerEnableCallback(true, tool.subscriber, wanted[i].domain, wanted[i].id);
    if (error)
        tool.call.sanitizerUnsubscribe(tool.subscriber);
    else
        measure_start();
    return !error;
}

/* Once it has subscribed, CUPTI refuses a profiler whether or not it stays. */
const struct back_end sanitizer_back_end = {subscribe, keep_rare_calls, .unsubscribe = NULL};
