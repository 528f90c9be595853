/* Which Python files are not the user's. The recorder asks too, to choose what a deep stack keeps. */
#ifndef TRACE_SCRIPT_H
#define TRACE_SCRIPT_H

#include <stdbool.h>
#include <string.h>

/* torch.compile names its files "c" and a hash in base 32, wherever its cache is. */
static inline bool script_is_generated(const char *path)
{
    const size_t stem_length = 52;
    const char *name = strrchr(path, '/');

    return name && name[1] == 'c' && strspn(name + 1, "abcdefghijklmnopqrstuvwxyz234567") == stem_length &&
           strcmp(name + 1 + stem_length, ".py") == 0;
}

static inline bool script_is_library(const char *path)
{
    static const char *const signs[] = {
        "/site-packages/", "/dist-packages/", "/lib/python3.",   "/lib64/python3.",
        "<frozen ",        "<eval_with_key>", "/torchinductor_", "/.triton/",
    };

    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (strstr(path, signs[i]))
            return true;
    return script_is_generated(path);
}

/* Further out is only what started pytest, which differs between its command, `python -m` and xdist. */
static inline bool script_starts_tests(const char *path)
{
    return strstr(path, "/_pytest/main.py");
}

#endif
