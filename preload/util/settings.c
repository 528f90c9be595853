#include "preload/util/settings.h"

#include "preload/util/base.h"
#include "trace/size.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct settings settings = {.max_size = UINT64_C(1) << 30};

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

/* Another library's constructor may use CUDA before this one has run. */
__attribute__((constructor)) static void find_folder(void)
{
    const char *chosen = variable("CUDATRACE_DIR");
    int saved_errno = errno;
    size_t length = 0;

    if (*settings.folder)
        return;
    if (!chosen || *chosen != '/') {
        if (!getcwd(settings.folder, sizeof settings.folder))
            memcpy(settings.folder, ".", sizeof ".");
        length = strlen(settings.folder);
    }
    if (chosen)
        snprintf(settings.folder + length, sizeof settings.folder - length, "%s%s", length ? "/" : "",
                 chosen);
    errno = saved_errno;
}

static bool read_switch(const char *name, bool by_default, bool speaks)
{
    const char *value = variable(name);

    if (value && (strcmp(value, "0") == 0 || strcmp(value, "1") == 0))
        return *value == '1';
    if (value && speaks)
        say("%s=%s is neither 0 nor 1; using %d", name, value, by_default);
    return by_default;
}

static struct exact_mode read_exact_mode(bool speaks)
{
    bool is_on = read_switch("CUDATRACE_EXACT", false, speaks);
    const char *guards = variable("CUDATRACE_GUARDS");

    if (guards && strcmp(guards, "copies") == 0)
        return (struct exact_mode){is_on, GUARD_COPIES};
    return (struct exact_mode){is_on,
                               read_switch("CUDATRACE_GUARDS", is_on, speaks) ? GUARD_ALL : GUARD_NOTHING};
}

static bool read_nvtx(bool speaks)
{
    return read_switch("CUDATRACE_NVTX", true, speaks);
}

static enum marker_density read_markers(void)
{
    const char *value = variable("CUDATRACE_MARKERS");

    if (!value || strcmp(value, "1") == 0)
        return MARKERS_SPARSE;
    if (strcmp(value, "0") == 0)
        return MARKERS_OFF;
    if (strcmp(value, "all") == 0)
        return MARKERS_ALL;
    say("CUDATRACE_MARKERS=%s is not 0, 1 or all; using 1", value);
    return MARKERS_SPARSE;
}

static void read_settings(void)
{
    const char *size = variable("CUDATRACE_MAX_SIZE"), *folder = variable("CUDATRACE_DIR");

    find_folder();
    /* The program may have chosen another since it started, as each of a test runner's workers does. */
    if (folder && *folder == '/')
        snprintf(settings.folder, sizeof settings.folder, "%s", folder);
    if (size && !trace_parse_size(size, &settings.max_size))
        say("CUDATRACE_MAX_SIZE=%s is not " TRACE_SIZE_SYNTAX "; using 1G", size);
    settings.cupti = read_switch("CUDATRACE_CUPTI", true, true);
    settings.markers = read_markers();
    read_nvtx(true);

    struct exact_mode mode = read_exact_mode(true);
    settings.exact = mode.is_on;
    settings.guards = mode.guards;
    settings.exact_kernels = variable("CUDATRACE_EXACT_KERNELS");
}

struct exact_mode settings_peek(void)
{
    return read_exact_mode(false);
}

bool settings_want_nvtx(void)
{
    return read_nvtx(false);
}

SELDOM static void read_once(bool *is_read)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_settings);
    store_release(is_read, true);
}

const struct settings *settings_get(void)
{
    static bool is_read;

    /* Every launch asks. */
    if (unlikely(!load_acquire(&is_read)))
        read_once(&is_read);
    return &settings;
}
