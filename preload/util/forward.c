#include "preload/util/forward.h"

#include "preload/util/loader.h"

#include <errno.h>
#include <stdlib.h>

struct forward {
    struct module module;
    uint32_t epoch;
    void *target;
    struct forward *next;
};

static const struct forward *find(struct forward **known, uintptr_t address, uint32_t epoch)
{
    const struct forward *forward = load_acquire(known);

    while (forward && !(module_holds(&forward->module, address) && forward->epoch == epoch))
        forward = forward->next;
    return forward;
}

static void remember(struct forward **known, uintptr_t address, uint32_t epoch, void *target)
{
    struct forward *forward = malloc(sizeof *forward), *first = load_acquire(known);

    if (!forward)
        return;
    *forward = (struct forward){.epoch = epoch, .target = target};
    if (!module_at(address, &forward->module))
        forward->module = (struct module){.start = address, .end = address + 1};
    /* Stale entries are leaked, since another thread may be reading them. */
    do
        forward->next = first && first->epoch == epoch ? first : NULL;
    while (!__atomic_compare_exchange_n(known, &first, forward, true, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
}

void *forward_target(struct forward **known, const char *name, uintptr_t caller)
{
    uint32_t epoch = loader_epoch();
    const struct forward *forward = find(known, caller, epoch);

    if (likely(forward))
        return forward->target;

    int saved_errno = errno;
    void *target = symbol_for_caller(name, caller);
    /* After a tail call, the return address is not in the module that named the symbol. */
    if (!target)
        target = symbol_anywhere(name);
    if (target)
        remember(known, caller, epoch, target);
    errno = saved_errno;
    return target;
}

void *forward_sibling(struct forward **known, const char *name, const void *neighbour)
{
    uint32_t epoch = loader_epoch();
    const struct forward *forward = find(known, (uintptr_t)neighbour, epoch);
    struct module module;

    if (likely(forward))
        return forward->target;

    int saved_errno = errno;
    void *target = module_at((uintptr_t)neighbour, &module) ? module_symbol(&module, name) : NULL;
    remember(known, (uintptr_t)neighbour, epoch, target);
    errno = saved_errno;
    return target;
}
