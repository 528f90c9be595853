#include "preload/util/forward.h"

#include "preload/util/arena.h"
#include "preload/util/loader.h"

#include <errno.h>

struct forward {
    uintptr_t start, size; /* of the module that it is for */
    void *target;
    struct forward *next;
    uint32_t epoch;
};

static bool serves(const struct forward *forward, uintptr_t address, uint32_t epoch)
{
    return (address - forward->start < forward->size) & (forward->epoch == epoch);
}

static const struct forward *find(struct forward **known, uintptr_t address, uint32_t epoch)
{
    const struct forward *forward = load_acquire(known);

    while (forward && !serves(forward, address, epoch))
        forward = forward->next;
    return forward;
}

static void remember(struct forward **known, uintptr_t address, uint32_t epoch, void *target)
{
    struct forward *forward = arena_allocate(sizeof *forward), *first = load_acquire(known);
    struct module module;

    if (!forward)
        return;
    if (!module_at(address, &module))
        module = (struct module){.start = address, .end = address + 1};
    *forward = (struct forward){module.start, module.end - module.start, target, .epoch = epoch};
    /* Stale entries are leaked, since another thread may be reading them. */
    do
        forward->next = first && first->epoch == epoch ? first : NULL;
    while (!__atomic_compare_exchange_n(known, &first, forward, true, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
}

SELDOM static void *find_target(struct forward **known, const char *name, uintptr_t caller)
{
    uint32_t epoch = loader_epoch();
    const struct forward *forward = find(known, caller, epoch);

    if (forward)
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

SELDOM static void *find_sibling(struct forward **known, const char *name, uintptr_t neighbour)
{
    uint32_t epoch = loader_epoch();
    const struct forward *forward = find(known, neighbour, epoch);

    if (forward)
        return forward->target;

    int saved_errno = errno;
    struct module module;
    void *target = module_at(neighbour, &module) ? module_symbol(&module, name) : NULL;

    remember(known, neighbour, epoch, target);
    errno = saved_errno;
    return target;
}

/* Nearly every symbol is used by one module alone. */
void *forward_if_known(struct forward **known, uintptr_t caller)
{
    const struct forward *newest = load_acquire(known);

    return likely(newest) && likely(serves(newest, caller, loader_epoch())) ? newest->target : NULL;
}

void *forward_target(struct forward **known, const char *name, uintptr_t caller)
{
    void *target = forward_if_known(known, caller);

    return likely(target) ? target : find_target(known, name, caller);
}

void *forward_sibling(struct forward **known, const char *name, const void *neighbour)
{
    void *target = forward_if_known(known, (uintptr_t)neighbour);

    return likely(target) ? target : find_sibling(known, name, (uintptr_t)neighbour);
}
