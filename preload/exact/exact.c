#include "preload/exact/exact.h"

#include "preload/exact/guards/guards.h"
#include "preload/exact/kernels/kept_graphs.h"
#include "preload/exact/kernels/kept_modules.h"
#include "preload/exact/kernels/kept_streams.h"
#include "preload/exact/kernels/measure.h"
#include "preload/exact/threads/bypass.h"
#include "preload/exact/threads/interceptors.h"
#include "preload/exact/threads/sleeps.h"
#include "preload/util/settings.h"
#include "preload/writer/record.h"

#include <pthread.h>

static bool has_started, ignores_launches;

static void start(void)
{
    if (settings_get()->exact)
        host_order_start();
    if (settings_get()->guards)
        guards_start();
    store_release(&ignores_launches, !host_order_is_watched && guards_level != GUARD_ALL);
    store_release(&has_started, true);
}

bool exact_ignores_launches(void)
{
    return load_acquire(&ignores_launches);
}

void exact_prepare(struct call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    /* Such a call leaves no trace unless it fails, so it must not open one. */
    if (call->encoder->recording == RECORD_FAILURES && !call->encoder->follow)
        return;
    if (unlikely(!load_acquire(&has_started)) && record_is_on())
        pthread_once(&once, start);
    if (unlikely(load_relaxed(&host_order_is_watched)) && record_is_on())
        sleeps_record();
    else if (likely(exact_ignores_launches()))
        bypass_entries();
    if (guards_follow(call))
        call->on_recorded = guards_observe;
}

bool exact_enter(struct call *call, int *result)
{
    if (guards_follow(call))
        guards_enter(call);
    if (likely(!measure_is_on()))
        return false;
    kept_graphs_before(call);
    measure_before(call);
    return kept_modules_answer(call, result) || kept_streams_answer(call, result);
}

void exact_leave(const struct call *call, int result)
{
    if (guards_follow(call))
        guards_leave(call);
    if (unlikely(measure_is_on())) {
        kept_modules_after();
        measure_after(call, result);
        if (!result)
            kept_graphs_after(call);
    }
}
