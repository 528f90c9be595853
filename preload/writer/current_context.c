#include "preload/writer/current_context.h"

#include "preload/cuda/driver.h"
#include "preload/cuda/handle_epoch.h"
#include "preload/state/define.h"
#include "preload/state/thread.h"

static bool is_in_doubt;

void current_context_doubt(void)
{
    store_relaxed(&is_in_doubt, true);
}

/* Code can switch contexts without passing a hook. With only one, that cannot put a launch in another. */
void current_context_note_candidate(const void *context)
{
    static const void *first;
    const void *earlier = NULL;

    if (!__atomic_compare_exchange_n(&first, &earlier, context, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
        earlier != context)
        current_context_doubt();
}

SELDOM static uint16_t learn_context(CUcontext context)
{
    struct trace_context record = {.handle = (uintptr_t)context};

    current_context_note_candidate(context);
    self.context = context;
    self.context_epoch = handle_epoch();
    if (!driver_answers(cuCtxGetDevice, &record.device)) {
        record.device = -1;
        self.context = NULL; /* it may come back to life under the same handle */
    }
    self.context_device = record.device;
    self.knows_context = self.context;
    return self.context_id = define(TRACE_CONTEXT, &record, sizeof record, "", 0);
}

uint16_t current_context_id(void)
{
    CUcontext context;

    if (unlikely(!driver_answers(cuCtxGetCurrent, &context) || !context)) {
        self.knows_context = false;
        return 0;
    }
    if (unlikely(context != self.context || self.context_epoch != handle_epoch()))
        return learn_context(context);
    self.knows_context = true;
    return self.context_id;
}

static bool has_kept_context(void)
{
    return likely(self.knows_context) && likely(self.context_epoch == handle_epoch());
}

uint16_t current_context_id_on(int device)
{
    return has_kept_context() && likely(self.context_device == device) ? self.context_id
                                                                       : current_context_id();
}

uint16_t current_context_id_for_repeat(void)
{
    return has_kept_context() && likely(!load_relaxed(&is_in_doubt)) ? self.context_id : current_context_id();
}
