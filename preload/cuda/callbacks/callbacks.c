#include "preload/cuda/callbacks/callbacks.h"

#include "preload/cuda/callbacks/back_end.h"
#include "preload/util/routine.h"
#include "preload/util/settings.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    bool started;
    enum callback_coverage coverage, limit;
    const struct callback_handlers *handlers;
    const struct back_end *back_end;
} callbacks = {.lock = PTHREAD_MUTEX_INITIALIZER, .limit = CALLBACKS_ALL_WATCHED};

/* These tools subscribe later, inside cuInit, and would find the place taken. */
static bool under_another_tool(void)
{
    return getenv("CUDA_INJECTION64_PATH") || getenv("NV_SANITIZER_INJECTION_PORT_BASE") ||
           getenv("NV_NSIGHT_INJECTION_PORT_BASE");
}

static void set_coverage(enum callback_coverage coverage)
{
    store_relaxed(&callbacks.coverage, coverage);
    routine_interrupt();
}

static void apply_limit(void)
{
    if (callbacks.coverage <= callbacks.limit)
        return;
    if (callbacks.limit == CALLBACKS_OFF && callbacks.back_end->unsubscribe) {
        set_coverage(CALLBACKS_OFF);
        callbacks.handlers->stopping();
        callbacks.back_end->unsubscribe();
    } else if (callbacks.limit == CALLBACKS_OFF) {
        say("exact mode holds CUDA's one place for tools, so the program's profiler will see no GPU work");
    } else {
        set_coverage(callbacks.limit);
        callbacks.back_end->keep_rare_calls();
    }
}

static const struct back_end *subscribe(const struct callback_handlers *handlers,
                                        const struct back_end *exact)
{
    bool is_free = !under_another_tool() && load_relaxed(&callbacks.limit) != CALLBACKS_OFF;

    if (is_free && settings_get()->exact && exact->subscribe(handlers))
        return exact;
    if (settings_get()->exact)
        say("the Sanitizer API (libsanitizer-public.so) is missing, taken or does not match the driver; "
            "kernels will not be measured");
    return is_free && settings_get()->cupti && cupti_back_end.subscribe(handlers) ? &cupti_back_end : NULL;
}

/* Other threads do not wait for the load: one of them may hold the loader's lock. */
void callbacks_start(const struct callback_handlers *handlers, const struct back_end *exact)
{
    if (load_relaxed(&callbacks.started) || __atomic_exchange_n(&callbacks.started, true, __ATOMIC_RELAXED))
        return;
    callbacks.handlers = handlers;
    callbacks.back_end = subscribe(handlers, exact);
    dlerror();
    if (!callbacks.back_end)
        return;
    pthread_mutex_lock(&callbacks.lock);
    set_coverage(CALLBACKS_ALL_WATCHED);
    apply_limit();
    pthread_mutex_unlock(&callbacks.lock);
}

void callbacks_limit(enum callback_coverage coverage)
{
    if (likely(load_relaxed(&callbacks.limit) <= coverage))
        return;
    pthread_mutex_lock(&callbacks.lock);
    if (callbacks.limit > coverage)
        store_relaxed(&callbacks.limit, coverage);
    apply_limit();
    pthread_mutex_unlock(&callbacks.lock);
}

enum callback_coverage callbacks_coverage(void)
{
    return load_relaxed(&callbacks.coverage);
}
