#include "preload/util/libc.h"

#include "preload/util/loader.h"

#include <dlfcn.h>
#include <errno.h>

void *libc_function(enum libc_function function)
{
    static const char *const names[] = {
#define FUNCTION(name)      #name,
#define TRANSFER(name, ...) #name,
#include "preload/util/libc.def"
    };
    static void *functions[LIBC_FUNCTION_COUNT];
    void *found = load_relaxed(&functions[function]);

    if (unlikely(!found)) {
        int saved_errno = errno;

        found = real_dlsym()(RTLD_NEXT, names[function]);
        store_relaxed(&functions[function], found);
        errno = saved_errno;
    }
    return found;
}

/* Now, because a first use may come in a signal handler, where dlsym is not safe. */
__attribute__((constructor)) static void find_libc_functions(void)
{
    for (enum libc_function function = 0; function < LIBC_FUNCTION_COUNT; function++)
        libc_function(function);
}
