#include "preload/nvtx/injection.h"

#include "preload/nvtx/nvtx.h"
#include "preload/util/libc.h"
#include "preload/util/loader.h"
#include "preload/util/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY_POINT_PREFIX "InitializeInjectionNvtx"

/* An allocator reads its variables while it starts, when dlsym, which may allocate, must not be called. */
static char *(*next_getenv)(const char *) = secure_getenv;

__attribute__((constructor)) static void find_getenv(void)
{
    store_relaxed(&next_getenv, REAL(getenv));
}

/*
 * The loader knows the recorder by this name, even if it is a path relative to another folder. With a tool,
 * NVIDIA's libraries would annotate every call, which costs time and tells no more than the stack.
 */
static char *tool_for(uintptr_t caller)
{
    int saved_errno = errno;
    struct module recorder;
    bool is_offered =
        settings_want_nvtx() && !is_nvidias_code(caller) && module_at((uintptr_t)tool_for, &recorder);

    errno = saved_errno;
    return is_offered ? (char *)recorder.name : NULL;
}

char *get_variable(const char *name) INTERPOSES(getenv);
__attribute__((hot)) char *get_variable(const char *name)
{
    char *(*next)(const char *) = load_relaxed(&next_getenv);

    /* An IFUNC resolver can get here before the recorder is relocated. libc has no environment yet either. */
    if (unlikely(!next))
        return NULL;

    if (likely(*name != 'N') || strcmp(name, "NVTX_INJECTION64_PATH") != 0)
        return next(name);

    char *value = next(name);
    return value ? value : tool_for((uintptr_t)__builtin_return_address(0));
}

bool injection_answers(void *handle, const char *name, void **answer)
{
    if (!name || strncmp(name, ENTRY_POINT_PREFIX, strlen(ENTRY_POINT_PREFIX)) != 0 ||
        handle == RTLD_DEFAULT || handle == RTLD_NEXT || ((const struct link_map *)handle)->l_ld != _DYNAMIC)
        return false;
    *answer = strcmp(name, ENTRY_POINT_PREFIX "2") == 0 ? (void *)nvtx_attach : NULL;
    return true;
}
