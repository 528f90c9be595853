#include "preload/cuda/callbacks/callbacks.h"

#include "preload/cuda/callbacks/back_end.h"
#include "preload/state/helper_thread.h"
#include "preload/util/loader.h"
#include "preload/util/routine.h"
#include "preload/util/settings.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
    PATIENCE_SECONDS = 3
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t have_settled;
    struct timespec deadline; /* for a late start; 0 until one begins */
    bool started, is_demanded;
    enum callback_coverage coverage, limit;
    const struct callback_handlers *handlers;
    const struct back_end *exact, *back_end;
} callbacks = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .limit = CALLBACKS_ALL_WATCHED};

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
    if (callbacks.coverage == CALLBACKS_STANDING_BY) {
        set_coverage(CALLBACKS_OFF);
    } else if (callbacks.limit == CALLBACKS_OFF && callbacks.back_end->unsubscribe) {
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

static bool is_free(void)
{
    return !under_another_tool() && load_relaxed(&callbacks.limit) != CALLBACKS_OFF;
}

static const struct back_end *subscribe(void)
{
    if (is_free() && settings_get()->exact && callbacks.exact->subscribe(callbacks.handlers))
        return callbacks.exact;
    if (settings_get()->exact)
        say("the Sanitizer API (libsanitizer-public.so) is missing, taken or does not match the driver; "
            "kernels will not be measured");
    return is_free() && settings_get()->cupti && cupti_back_end.subscribe(callbacks.handlers)
               ? &cupti_back_end
               : NULL;
}

static void turn_on(void)
{
    const struct back_end *back_end = subscribe();

    dlerror();
    pthread_mutex_lock(&callbacks.lock);
    callbacks.back_end = back_end;
    set_coverage(back_end ? CALLBACKS_ALL_WATCHED : CALLBACKS_OFF);
    apply_limit();
    pthread_cond_broadcast(&callbacks.have_settled);
    pthread_mutex_unlock(&callbacks.lock);
}

static bool stand_by(void)
{
    struct module runtime;

    if (settings_get()->exact || !settings_get()->cupti || !is_free() || !module_named("libcudart", &runtime))
        return false;
    pthread_mutex_lock(&callbacks.lock);
    bool stands_by = !callbacks.is_demanded;
    if (stands_by)
        set_coverage(CALLBACKS_STANDING_BY);
    apply_limit();
    pthread_mutex_unlock(&callbacks.lock);
    return stands_by;
}

/* Other threads do not wait for the load: one of them may hold the loader's lock. */
void callbacks_start(const struct callback_handlers *handlers, const struct back_end *exact)
{
    if (load_relaxed(&callbacks.started) || __atomic_exchange_n(&callbacks.started, true, __ATOMIC_RELAXED))
        return;
    callbacks.exact = exact;
    store_release(&callbacks.handlers, handlers);
    if (!stand_by())
        turn_on();
}

static void turn_on_aside(struct helper_thread *thread)
{
    (void)thread;
    turn_on();
}

/* True for the one caller that is to start them. */
static bool note_demand(void)
{
    pthread_mutex_lock(&callbacks.lock);
    bool is_first = callbacks.coverage == CALLBACKS_STANDING_BY && !callbacks.is_demanded;
    callbacks.is_demanded = true;
    if (is_first) {
        clock_gettime(CLOCK_REALTIME, &callbacks.deadline);
        callbacks.deadline.tv_sec += PATIENCE_SECONDS;
    }
    pthread_mutex_unlock(&callbacks.lock);
    return is_first;
}

/* Not for ever: the start needs the loader's lock, whose holder may be waiting for this thread. */
static void await_start(void)
{
    int cancel_state = hold_cancellation();

    pthread_mutex_lock(&callbacks.lock);
    while (callbacks.coverage == CALLBACKS_STANDING_BY &&
           pthread_cond_timedwait(&callbacks.have_settled, &callbacks.lock, &callbacks.deadline) == 0)
        continue;
    pthread_mutex_unlock(&callbacks.lock);
    allow_cancellation(cancel_state);
}

void callbacks_demand(bool is_entering_loader)
{
    static struct helper_thread helper = {turn_on_aside};
    const struct callback_handlers *handlers = load_acquire(&callbacks.handlers);

    if (callbacks_are_on() || (handlers && handlers->is_forked_too_late()))
        return;
    if (note_demand() && (is_entering_loader || !helper_thread_start(&helper)))
        turn_on();
    await_start();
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
