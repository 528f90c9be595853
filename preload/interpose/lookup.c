#include "preload/interpose/lookup.h"

#include "preload/cuda/libraries.h"
#include "preload/hooks/table.h"
#include "preload/interpose/bindings.h"
#include "preload/interpose/runtime.h"
#include "preload/interpose/thunks.h"
#include "preload/library/hook.h"
#include "preload/nvtx/injection.h"
#include "preload/state/thread.h"
#include "preload/util/libc.h"
#include "preload/util/loader.h"
#include "preload/writer/current_context.h"

#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

enum {
    FIRST_PER_THREAD_VERSION = 7000
};

typedef CUresult resolver_function(const char *name, void **function, int version, uint64_t flags,
                                   void *status);

static bool resolves_to(resolver_function *resolver, const char *name, int version, uint64_t flags,
                        const void *function)
{
    void *found = NULL;

    return resolver(name, &found, version, flags, NULL) == CUDA_SUCCESS && found == function;
}

/* The driver itself says which signature a pointer has: the one that it gives for a row's version. */
static bool is_entry_point(const struct hook *hook, resolver_function *resolver, const char *name,
                           const void *function)
{
    if (!hook->per_thread)
        return resolves_to(resolver, name, hook->since, CU_GET_PROC_ADDRESS_LEGACY_STREAM, function);
    return resolves_to(resolver, name,
                       hook->since < FIRST_PER_THREAD_VERSION ? FIRST_PER_THREAD_VERSION : hook->since,
                       CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, function);
}

static void *wrap_unknown(const char *name, void *function)
{
    void *thunk = find_thunk(function);
    struct hook *hook = thunk ? NULL : hook_for_unknown(name);

    if (hook)
        return bind_thunk(hook, function);
    return thunk ? thunk : function;
}

static void *wrap(resolver_function *resolver, const char *name, int version, uint64_t flags, void *function)
{
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;

    /* Backwards, so that a per-thread twin comes before its legacy form. */
    for (struct hook *hook = hooks + HOOK_COUNT; hook-- > hooks;)
        if (hook->since && (per_thread || !hook->per_thread) && hook_has_base_name(hook, name) &&
            is_entry_point(hook, resolver, name, function))
            return bind_thunk(hook, function);

    bool is_newer =
        version > NEWEST_KNOWN_CUDA && !resolves_to(resolver, name, NEWEST_KNOWN_CUDA, flags, function);
    return is_newer && !strstr(name, "Get") ? wrap_unknown(name, function) : function;
}

void wrap_resolved(const struct call *call, void *resolver)
{
    const char *name = pointer_argument(call, NAME);
    void **function = pointer_argument(call, OUT);
    int version = (int)argument(call, VERSION);

    if (!name || !function || !*function || is_recorder_code(*function))
        return;
    libraries_note_lookup(call->caller.pc, name, version);
    *function = wrap((resolver_function *)resolver, name, version, argument(call, FLAGS), *function);
}

static bool may_be_hooked(const char *name)
{
    return name && (strncmp(name, "cu", 2) == 0 || strncmp(name, "__cuda", 6) == 0 ||
                    strncmp(name, "nccl", 4) == 0 || strncmp(name, "sanitizer", 9) == 0);
}

static struct hook *hook_for(const char *name)
{
    if (!may_be_hooked(name))
        return NULL;

    struct hook *hook = hook_named(name);
    return hook ? hook : library_hook_named(name);
}

/* A search of the global scope would find the recorder's export even where CUDA has none. */
static struct thunk_outcome look_up_globally(const char *name, uintptr_t caller)
{
    if (symbol_for_caller(name, caller))
        return (struct thunk_outcome){.jump_to = real_dlsym()};
    return (struct thunk_outcome){.result = (uintptr_t)real_dlsym()(RTLD_NEXT, name)};
}

/* cuDNN passes each call on to a part of its own under the same name, and the first hook has seen it. */
static bool is_passed_on(const struct hook *hook, uintptr_t caller)
{
    struct module library;

    return hook->layer == LAYER_LIBRARY && is_nvidias_code(caller) && module_at(caller, &library) &&
           module_holds(&library, (uintptr_t)module_symbol(&library, hook->name));
}

static struct thunk_outcome look_up(struct hook *hook, void *handle, uintptr_t caller)
{
    if (handle == RTLD_DEFAULT || handle == RTLD_NEXT)
        return look_up_globally(hook->name, caller);

    bool is_seen = self.busy || is_passed_on(hook, caller);
    void *function = real_dlsym()(handle, hook->name);
    if (is_recorder_code(function))
        return look_up_globally(hook->name, 0);
    if (!function || is_seen)
        return (struct thunk_outcome){.result = (uintptr_t)function};
    if (hook->layer == LAYER_RESOLVER) {
        self.busy = true;
        /* This is how a static runtime starts. Those in NVIDIA's libraries make no choices for the program.
         */
        if (!is_nvidias_code(caller))
            callbacks_demand(true);
        runtime_start_callbacks();
        self.busy = false;
    }
    return (struct thunk_outcome){.result = (uintptr_t)bind_thunk(hook, function)};
}

/* Anything else is a jump, because the real dlsym takes its scope from its return address. */
struct thunk_outcome enter_dlsym(const struct thunk_frame *frame)
{
    const char *name = (const char *)frame->registers[1];
    struct hook *hook = hook_for(name);
    void *for_nvtx;

    if (injection_answers((void *)frame->registers[0], name, &for_nvtx))
        return (struct thunk_outcome){.result = (uintptr_t)for_nvtx};
    if (!hook)
        return (struct thunk_outcome){.jump_to = real_dlsym()};

    int saved_errno = errno;
    struct thunk_outcome outcome = look_up(hook, (void *)frame->registers[0], frame->return_address);
    errno = saved_errno;
    return outcome;
}

/* Such a library may reach the driver past every hook, and only callbacks would show that. */
struct thunk_outcome enter_dlopen(const struct thunk_frame *frame)
{
    if (frame->registers[1] & RTLD_DEEPBIND && !self.busy) {
        int saved_errno = errno;

        current_context_doubt();
        self.busy = true;
        callbacks_demand(true);
        self.busy = false;
        errno = saved_errno;
    }
    return (struct thunk_outcome){.jump_to = libc_function(LIBC_dlopen)};
}
