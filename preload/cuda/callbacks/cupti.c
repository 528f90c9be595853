/* Callbacks through CUPTI. */
#include "preload/cuda/callbacks/back_end.h"

#include "preload/cuda/driver.h"
#include "preload/util/loader.h"

#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

enum {
    OLDEST_MAJOR = 12
};

static struct {
    const struct callback_handlers *handlers;
    CUpti_SubscriberHandle subscriber;
    __typeof__(cuptiUnsubscribe) *unsubscribe;
    __typeof__(cuptiEnableCallback) *enable;
    struct hook *watched[MOST_RUNTIME_IDS];
} cupti;

/* Beside the program's runtime, on the library path, then in the toolkit. */
static void *open_version(int major)
{
    static const char *const subfolders[] = {"lib64", "extras/CUPTI/lib64", "lib", NULL};
    char file[32], path[PATH_MAX];
    struct module runtime;
    void *library = NULL;

    snprintf(file, sizeof file, "libcupti.so.%d", major);
    if (module_named("libcudart.so", &runtime)) {
        snprintf(path, sizeof path, "%.*s%s", (int)(basename(runtime.name) - runtime.name), runtime.name,
                 file);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    if (!library)
        library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    return library ? library : open_in_toolkit(subfolders, file);
}

static void *open_cupti(void)
{
    struct module loaded;
    void *library = NULL;
    int version;

    if (module_named("libcupti.so", &loaded))
        return dlopen(loaded.name, RTLD_LAZY | RTLD_NOLOAD);
    if (!driver_answers(cuDriverGetVersion, &version))
        return NULL;
    for (int major = version / 1000; !library && major >= OLDEST_MAJOR; major--)
        library = open_version(major);
    return library;
}

static void on_runtime_call(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    if (id < MOST_RUNTIME_IDS && cupti.watched[id])
        deliver_runtime_call(cupti.handlers, cupti.watched[id], call->functionParams,
                             call->callbackSite == CUPTI_API_EXIT ? call->functionReturnValue : NULL);
}

void deliver_cupti_module(const struct callback_handlers *handlers, uint32_t id, const void *details)
{
    const CUpti_ResourceData *resource = details;
    const CUpti_ModuleResourceData *module = resource->resourceDescriptor;
    int saved_errno = errno;

    if (!module)
        return;

    struct module_image image = {resource->context, module->moduleId, (const unsigned char *)module->pCubin,
                                 module->cubinSize};
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        handlers->module_loaded(&image);
    else
        handlers->module_unloading(&image);
    errno = saved_errno;
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        on_runtime_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        deliver_cupti_module(cupti.handlers, id, data);
}

/* Ids are found by name, so any version of CUPTI will do. */
static void watch_runtime_calls(__typeof__(cuptiGetCallbackName) *get_name)
{
    for (CUpti_CallbackId id = 1; id < MOST_RUNTIME_IDS; id++) {
        const char *name;

        if (get_name(CUPTI_CB_DOMAIN_RUNTIME_API, id, &name) == CUPTI_SUCCESS && name &&
            (cupti.watched[id] = watched_hook(cupti.handlers, name)))
            cupti.enable(true, cupti.subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
}

static bool subscribe(const struct callback_handlers *handlers)
{
    void *library = open_cupti();

    if (!library)
        return false;

    __typeof__(cuptiSubscribe) *subscribe_to = real_dlsym()(library, "cuptiSubscribe");
    __typeof__(cuptiGetCallbackName) *get_name = real_dlsym()(library, "cuptiGetCallbackName");

    cupti.handlers = handlers;
    cupti.unsubscribe = real_dlsym()(library, "cuptiUnsubscribe");
    cupti.enable = real_dlsym()(library, "cuptiEnableCallback");
    if (!subscribe_to || !get_name || !cupti.unsubscribe || !cupti.enable ||
        subscribe_to(&cupti.subscriber, on_callback, NULL) != CUPTI_SUCCESS)
        return false;
    cupti.enable(true, cupti.subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                 CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    cupti.enable(true, cupti.subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    watch_runtime_calls(get_name);
    return true;
}

static void keep_rare_calls(void)
{
    for (CUpti_CallbackId id = 1; id < MOST_RUNTIME_IDS; id++)
        if (cupti.watched[id] && cupti.watched[id]->watch != ALWAYS)
            cupti.enable(false, cupti.subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
}

static void unsubscribe(void)
{
    cupti.unsubscribe(cupti.subscriber);
}

const struct back_end cupti_back_end = {subscribe, keep_rare_calls, unsubscribe};
