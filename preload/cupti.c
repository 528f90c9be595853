/* The CUPTI back end of callbacks.h. */
#include "preload/callbacks.h"

#include "preload/driver.h"
#include "preload/loader.h"
#include "preload/settings.h"

#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_RUNTIME_IDS = 1024,
    OLDEST_MAJOR = 12
};

static struct {
    pthread_mutex_t lock;
    bool started;
    enum callback_coverage coverage, limit;
    const struct callback_handlers *handlers;
    CUpti_SubscriberHandle subscriber;
    __typeof__(cuptiUnsubscribe) *unsubscribe;
    __typeof__(cuptiEnableCallback) *enable;
    struct hook *watched[MOST_RUNTIME_IDS];
} cupti = {.lock = PTHREAD_MUTEX_INITIALIZER, .limit = CALLBACKS_ALL_WATCHED};

static void *open_in(const char *folder, size_t length, const char *subfolder, int major)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%.*s%slibcupti.so.%d", (int)length, folder, subfolder, major);
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

/* Beside the program's runtime, on the library path, then in the toolkit. */
static void *open_version(int major)
{
    static const char *const subfolders[] = {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"};
    const char *toolkits[] = {secure_getenv("CUDA_HOME"), "/usr/local/cuda"};
    struct module runtime;
    void *library = NULL;

    if (module_named("libcudart.so", &runtime))
        library = open_in(runtime.name, basename(runtime.name) - runtime.name, "", major);
    if (!library)
        library = open_in("", 0, "", major);
    for (size_t i = 0; i < ARRAY_SIZE(toolkits); i++)
        for (size_t j = 0; toolkits[i] && !library && j < ARRAY_SIZE(subfolders); j++)
            library = open_in(toolkits[i], strlen(toolkits[i]), subfolders[j], major);
    return library;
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

/* CUPTI hands over the arguments as a C structure, each member aligned to its size. */
static void unpack(const struct hook *hook, const unsigned char *members, uint64_t *words)
{
    size_t offset = 0;

    for (const uint8_t *role = hook->roles; *role; role++, words++) {
        size_t size = *role >= FIRST_32_BIT_ROLE ? sizeof(uint32_t) : sizeof(uint64_t);

        offset = (offset + size - 1) & -size;
        *words = 0;
        if (members)
            memcpy(words, members + offset, size);
        offset += size;
    }
}

static void on_runtime_call(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    uint64_t words[MOST_ARGUMENTS];

    if (id >= MOST_RUNTIME_IDS || !cupti.watched[id])
        return;
    unpack(cupti.watched[id], call->functionParams, words);
    cupti.handlers->runtime_call(cupti.watched[id], words,
                                 call->callbackSite == CUPTI_API_EXIT ? call->functionReturnValue : NULL);
}

static void on_module(void (*handler)(const struct module_image *), const CUpti_ResourceData *resource)
{
    const CUpti_ModuleResourceData *module = resource->resourceDescriptor;
    int saved_errno = errno;

    if (module)
        handler(&(struct module_image){.context = resource->context,
                                       .id = module->moduleId,
                                       .bytes = (const unsigned char *)module->pCubin,
                                       .size = module->cubinSize});
    errno = saved_errno;
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        on_runtime_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        on_module(cupti.handlers->module_loaded, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        on_module(cupti.handlers->module_unloading, data);
}

/* Ids are found by name, such as "cudaMemcpy_ptds_v7000", so any version of CUPTI will do. */
static void watch_runtime_calls(__typeof__(cuptiGetCallbackName) *get_name)
{
    for (CUpti_CallbackId id = 1; id < MOST_RUNTIME_IDS; id++) {
        const char *name;
        char symbol[128];

        if (get_name(CUPTI_CB_DOMAIN_RUNTIME_API, id, &name) != CUPTI_SUCCESS || !name)
            continue;
        snprintf(symbol, sizeof symbol, "%s", name);

        char *version = strrchr(symbol, '_');
        if (version && version[1] == 'v')
            *version = '\0';

        struct hook *hook = cupti.handlers->hook_named(symbol);
        if (hook && hook->watch != NEVER) {
            cupti.watched[id] = hook;
            cupti.enable(true, cupti.subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
        }
    }
}

static bool subscribe(void *library)
{
    __typeof__(cuptiSubscribe) *subscribe_to = real_dlsym()(library, "cuptiSubscribe");
    __typeof__(cuptiGetCallbackName) *get_name = real_dlsym()(library, "cuptiGetCallbackName");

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

/* These tools subscribe later, inside cuInit, and would find the place taken. */
static bool under_another_tool(void)
{
    return getenv("CUDA_INJECTION64_PATH") || getenv("NV_SANITIZER_INJECTION_PORT_BASE") ||
           getenv("NV_NSIGHT_INJECTION_PORT_BASE");
}

static void apply_limit(void)
{
    if (cupti.coverage <= cupti.limit)
        return;
    store_relaxed(&cupti.coverage, cupti.limit);
    if (cupti.limit == CALLBACKS_OFF) {
        cupti.handlers->stopping();
        cupti.unsubscribe(cupti.subscriber);
        return;
    }
    for (CUpti_CallbackId id = 1; id < MOST_RUNTIME_IDS; id++)
        if (cupti.watched[id] && cupti.watched[id]->watch != ALWAYS)
            cupti.enable(false, cupti.subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
}

/* Other threads do not wait for the load: one of them may hold the loader's lock. */
void callbacks_start(const struct callback_handlers *handlers)
{
    if (load_relaxed(&cupti.started) || __atomic_exchange_n(&cupti.started, true, __ATOMIC_RELAXED))
        return;
    if (!settings_get()->cupti || under_another_tool() || load_relaxed(&cupti.limit) == CALLBACKS_OFF)
        return;
    cupti.handlers = handlers;

    void *library = open_cupti();
    bool subscribed = library && subscribe(library);
    dlerror();
    if (!subscribed)
        return;
    pthread_mutex_lock(&cupti.lock);
    store_relaxed(&cupti.coverage, CALLBACKS_ALL_WATCHED);
    apply_limit();
    pthread_mutex_unlock(&cupti.lock);
}

void callbacks_limit(enum callback_coverage coverage)
{
    if (likely(load_relaxed(&cupti.limit) <= coverage))
        return;
    pthread_mutex_lock(&cupti.lock);
    if (cupti.limit > coverage)
        store_relaxed(&cupti.limit, coverage);
    apply_limit();
    pthread_mutex_unlock(&cupti.lock);
}

enum callback_coverage callbacks_coverage(void)
{
    return load_relaxed(&cupti.coverage);
}
