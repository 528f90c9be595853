#include "preload/cuda/callbacks/back_end.h"

#include "preload/util/loader.h"
#include "trace/python_packages.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct hook *watched_hook(const struct callback_handlers *handlers, const char *name)
{
    char symbol[128];

    snprintf(symbol, sizeof symbol, "%s", name);

    char *version = strrchr(symbol, '_');
    if (version && version[1] == 'v')
        *version = '\0';

    struct hook *hook = handlers->hook_named(symbol);
    return hook && hook->watch != NEVER ? hook : NULL;
}

/* Each member is aligned to its size. */
static void unpack(const struct hook *hook, const unsigned char *members, uint64_t *words)
{
    size_t offset = 0;

    for (const uint8_t *role = hook->roles; *role; role++, words++) {
        size_t size = *role >= FIRST_32_BIT_ROLE ? sizeof(uint32_t) : sizeof(uint64_t);

        offset = (offset + size - 1) & -size;
        *words = 0;
        if (members)
            memcpy(words, members + offset, size);
        offset += size;
    }
}

void deliver_runtime_call(const struct callback_handlers *handlers, struct hook *hook, const void *members,
                          const int *result)
{
    uint64_t words[MOST_ARGUMENTS];

    unpack(hook, members, words);
    handlers->runtime_call(hook, words, result);
}

static void *open_in_folder(const char *toolkit, const char *const *subfolders, const char *file)
{
    void *library = NULL;
    char path[PATH_MAX];

    for (; toolkit && *subfolders && !library; subfolders++) {
        snprintf(path, sizeof path, "%s/%s/%s", toolkit, *subfolders, file);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    return library;
}

/* Each folder under "nvidia" is laid out like a toolkit. */
static void *open_in_wheel(const char *const *subfolders, const char *file)
{
    struct module recorder;
    void *library = NULL;

    if (!module_at((uintptr_t)open_in_wheel, &recorder))
        return NULL;

    glob_t toolkits = glob_python_packages(recorder.name, "nvidia/*");
    for (size_t i = 0; i < toolkits.gl_pathc && !library; i++)
        library = open_in_folder(toolkits.gl_pathv[i], subfolders, file);
    globfree(&toolkits);
    return library;
}

void *open_in_toolkit(const char *const *subfolders, const char *file)
{
    void *library = open_in_folder(secure_getenv("CUDA_HOME"), subfolders, file);

    if (!library)
        library = open_in_wheel(subfolders, file);
    return library ? library : open_in_folder("/usr/local/cuda", subfolders, file);
}
