#include "preload/interpose/bindings.h"

#include "preload/interpose/thunks.h"
#include "preload/ring/ring.h"
#include "preload/util/loader.h"

#include <stdlib.h>

/* The target for callers in one module. */
struct forward {
    struct module caller;
    uint32_t epoch;
    void *target;
    struct forward *next;
};

static struct binding bindings[BOUND_THUNK_COUNT];
static unsigned binding_count;

/* With `hook` NULL, any will do. */
static void *search(const struct hook *hook, const void *target)
{
    unsigned count = load_relaxed(&binding_count);

    for (unsigned i = 0; i < count && i < BOUND_THUNK_COUNT; i++)
        if (load_acquire(&bindings[i].target) == target && (!hook || bindings[i].hook == hook))
            return (void *)bound_thunks[i];
    return NULL;
}

void *find_thunk(const void *target)
{
    return search(NULL, target);
}

/* Two threads may bind the same pair at once; that only wastes a thunk. */
void *bind_thunk(struct hook *hook, void *target)
{
    void *thunk = search(hook, target);

    if (thunk)
        return thunk;

    unsigned index = __atomic_fetch_add(&binding_count, 1, __ATOMIC_RELAXED);
    if (index >= BOUND_THUNK_COUNT) {
        if (ring_is_open())
            ring_stop("too many distinct CUDA entry points");
        return target;
    }
    bindings[index].hook = hook;
    store_release(&bindings[index].target, target);
    return (void *)bound_thunks[index];
}

struct binding binding_at(unsigned index)
{
    return bindings[index];
}

static void remember(struct hook *hook, uintptr_t caller, uint32_t epoch, void *target)
{
    struct forward *forward = malloc(sizeof *forward), *first = load_acquire(&hook->forward);

    if (!forward)
        return;
    *forward = (struct forward){.epoch = epoch, .target = target};
    if (!module_at(caller, &forward->caller))
        forward->caller = (struct module){.start = caller, .end = caller + 1};
    /* Stale entries are leaked, since another thread may be reading them. */
    do
        forward->next = first && first->epoch == epoch ? first : NULL;
    while (!__atomic_compare_exchange_n(&hook->forward, &first, forward, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE));
}

void *exported_target(struct hook *hook, uintptr_t caller)
{
    uint32_t epoch = loader_epoch();

    for (const struct forward *known = load_acquire(&hook->forward); known; known = known->next)
        if (module_holds(&known->caller, caller) && known->epoch == epoch)
            return known->target;

    /* After a tail call, the return address is not in the module that named the symbol. */
    void *target = symbol_for_caller(hook->name, caller);
    if (!target)
        target = symbol_anywhere(hook->name);
    if (target)
        remember(hook, caller, epoch, target);
    return target;
}
