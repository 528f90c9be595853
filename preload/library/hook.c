#include "preload/library/hook.h"

#include "preload/ring/ring.h"
#include "preload/state/thread.h"
#include "preload/util/loader.h"

#include <string.h>

/* The linker gathers each LIBRARY_HOOK's entry between these two. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((visibility("hidden"))) extern struct library_hook *__start_library_hooks[],
    *__stop_library_hooks[];

/* Passes from a thunk to its wrapper. A process may hold two versions of a library, and look up both. */
static THREAD_LOCAL void *looked_up;

struct hook *library_hook_named(const char *name)
{
    for (struct library_hook **listed = __start_library_hooks; listed < __stop_library_hooks; listed++)
        if (strcmp((*listed)->hook.name, name) == 0)
            return &(*listed)->hook;
    return NULL;
}

void *library_wrapper_for(struct hook *hook, void *target)
{
    looked_up = target;
    return ((struct library_hook *)hook)->wrapper;
}

void *library_target(struct library_hook *hook, uintptr_t caller)
{
    void *target = looked_up;

    if (likely(!target))
        return forward_target(&hook->hook.forward, hook->hook.name, caller);
    looked_up = NULL;
    return target;
}

/* A call that has device memory to work on comes after the trace has opened. */
HOT_CALL bool library_enter(struct library_scope *scope, struct library_hook *hook, struct caller caller)
{
    scope->outer = self.library;
    scope->hook = &hook->hook;
    scope->caller = caller;
    scope->real = library_target(hook, caller.pc);
    scope->program_errno = *own_errno();
    scope->operands.call = (struct trace_library_call){0};

    /* A library may pass the call on to a part of its own under the same name, as cuDNN does. */
    bool is_repeated = unlikely(scope->outer) && scope->outer->hook == scope->hook;
    return likely(scope->real) && !is_repeated && likely(!self.busy) && likely(ring_is_open());
}

HOT_CALL bool library_is_understood(const struct library_scope *scope,
                                    bool (*ask)(const struct library_scope *scope))
{
    enum {
        ADDRESS_BITS = 47
    };
    struct library_hook *hook = (struct library_hook *)scope->hook;
    /* Another library may come to the address of one that was unloaded. */
    uintptr_t function = (uintptr_t)scope->real + ((uintptr_t)loader_epoch() << ADDRESS_BITS);

    if (likely(load_relaxed(&hook->understood) == function))
        return true;
    if (!ask(scope))
        return false;
    store_relaxed(&hook->understood, function);
    return true;
}

uint32_t library_new_serial(void)
{
    /* Every thread writes it, so it has a cache line to itself. */
    static struct {
        uint32_t last;
    } __attribute__((aligned(CACHE_LINE_BYTES))) serials;
    uint32_t serial;

    do
        serial = __atomic_add_fetch(&serials.last, 1, __ATOMIC_RELAXED);
    while (unlikely(!serial));
    return serial;
}

HOT_CALL void library_open(struct library_scope *scope)
{
    scope->operands.call.serial =
        unlikely(scope->outer) ? scope->outer->operands.call.serial : library_new_serial();
    self.library = scope;
    *own_errno() = scope->program_errno;
}

void library_leave(const struct library_scope *scope)
{
    self.library = scope->outer;
}

/* A kernel that claimed the whole output would seem to race with the call's own memset on another stream. */
void library_note_fork(void)
{
    for (struct library_scope *scope = self.library; scope; scope = scope->outer) {
        scope->operands.call.count = 0;
        operands_set_partial(&scope->operands);
    }
}
