#include "preload/exact/threads/real.h"

#include "preload/arch/x86_64/early_libc.h"
#include "preload/util/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* Every sanitizer's runtime has it. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern void __sanitizer_set_report_path(const char *) __attribute__((weak, visibility("default")));

/* An allocator uses these while it starts, when dlsym, which may allocate, must not be called. */
static libc_function *without_lookup(libc_function **next)
{
    /* A sanitizer takes libc's other names too, and from glibc 2.34 on has nowhere to pass them. */
    if (__sanitizer_set_report_path && next != &next_syscall)
        return NULL;
    if (next == &next_pthread_mutex_lock)
        return (libc_function *)libc_mutex_lock;
    if (next == &next_pthread_mutex_trylock)
        return (libc_function *)libc_mutex_trylock;
    if (next == &next_pthread_mutex_unlock)
        return (libc_function *)libc_mutex_unlock;
    if (next == &next_pthread_once)
        return (libc_function *)libc_once;
    return next == &next_syscall ? raw_syscall : NULL;
}

static libc_function *look_up(const char *name)
{
    int saved_errno = errno;
    void *found = real_dlsym()(RTLD_NEXT, name);

    /* Some versions of dlsym prefer the older condition variables. */
    if (strncmp(name, "pthread_cond_", strlen("pthread_cond_")) == 0 && found &&
        found == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
        found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    dlerror();
    errno = saved_errno;
    return (libc_function *)found;
}

static long call_early(libc_function **next, const char *name, LIBC_PARAMETERS)
{
    libc_function *function = without_lookup(next);

    if (!function)
        function = look_up(name);
    return function ? function(LIBC_ARGUMENTS) : ENOSYS;
}

#define WATCH(symbol, effect)                                                                                \
    static long early_##symbol(ENTRY_PARAMETERS)                                                             \
    {                                                                                                        \
        return call_early(&next_##symbol, #symbol, ENTRY_ARGUMENTS);                                         \
    }                                                                                                        \
    libc_function *next_##symbol = (libc_function *)(void (*)(void))early_##symbol;
#include "preload/exact/threads/functions.def"

static void bind_next(libc_function **next, const char *name)
{
    libc_function *function = look_up(name);

    if (function)
        store_relaxed(next, function);
}

/* All at once, so that no later call takes the loader's lock while it holds one of the program's. */
__attribute__((constructor)) static void bind_all(void)
{
#define WATCH(symbol, effect) bind_next(&next_##symbol, #symbol);
#include "preload/exact/threads/functions.def"
}
