#include "preload/settings.h"

#include "preload/base.h"
#include "trace/size.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct settings settings = {.max_size = UINT64_C(1) << 30, .cupti = true, .guards = true};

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

static void read_switch(const char *name, bool *on)
{
    const char *value = variable(name);

    if (!value)
        return;
    if (strcmp(value, "0") == 0 || strcmp(value, "1") == 0)
        *on = *value == '1';
    else
        say("%s=%s is neither 0 nor 1; using %d", name, value, *on);
}

static void read_settings(void)
{
    const char *size = variable("CUDATRACE_MAX_SIZE");

    find_folder();
    if (size && !trace_parse_size(size, &settings.max_size))
        say("CUDATRACE_MAX_SIZE=%s is not " TRACE_SIZE_SYNTAX "; using 1G", size);
    read_switch("CUDATRACE_CUPTI", &settings.cupti);
    read_switch("CUDATRACE_EXACT", &settings.exact);
    read_switch("CUDATRACE_GUARDS", &settings.guards);
    settings.guards &= settings.exact;
    settings.exact_kernels = variable("CUDATRACE_EXACT_KERNELS");
}

bool settings_ask_for_guards(void)
{
    const char *exact = variable("CUDATRACE_EXACT"), *guards = variable("CUDATRACE_GUARDS");

    return exact && strcmp(exact, "1") == 0 && !(guards && strcmp(guards, "0") == 0);
}

const struct settings *settings_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_settings);
    return &settings;
}
