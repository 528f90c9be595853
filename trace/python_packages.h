/* Finds what pip has installed. The recorder looks for NVIDIA's libraries so, and the analyzer for nvdisasm.
 */
#ifndef TRACE_PYTHON_PACKAGES_H
#define TRACE_PYTHON_PACKAGES_H

#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where anyone can write, as in /tmp, anyone could have planted a package. */
static inline void glob_packages_in(const char *prefix, const char *pattern, glob_t *found)
{
    char text[PATH_MAX];
    size_t length = 0;
    struct stat status;

    if (stat(prefix, &status) != 0 || status.st_mode & S_IWOTH || strlen(prefix) > sizeof text / 4)
        return;
    for (; *prefix; prefix++) {
        if (strchr("\\*?[{", *prefix))
            text[length++] = '\\';
        text[length++] = *prefix;
    }
    /* The second form is that of `pip install --target`. */
    snprintf(text + length, sizeof text - length, "/{lib{,64}/python3*/{site,dist}-packages/,}%s", pattern);
    glob(text, GLOB_BRACE | (found->gl_pathc ? GLOB_APPEND : 0), NULL, found);
}

/* Turns "PREFIX/bin/program" into "PREFIX". */
static inline bool cut_to_prefix(char *path)
{
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(path, '/');

        if (!slash || *path != '/')
            return false;
        *slash = '\0';
    }
    return true;
}

/*
 * The matches of `pattern` among the packages of two environments: the one that holds `own_file` in its bin
 * or lib, and then that of the first python3 on PATH. For globfree().
 */
static inline glob_t glob_python_packages(const char *own_file, const char *pattern)
{
    char path[PATH_MAX];
    glob_t found = {0};

    if (realpath(own_file, path) && cut_to_prefix(path))
        glob_packages_in(path, pattern, &found);
    for (const char *rest = secure_getenv("PATH"); rest && *rest; rest += strspn(rest, ":")) {
        int length = (int)strcspn(rest, ":");

        snprintf(path, sizeof path, "%.*s/python3", length - (length && rest[length - 1] == '/'), rest);
        if (access(path, X_OK) == 0) {
            if (cut_to_prefix(path))
                glob_packages_in(path, pattern, &found);
            break;
        }
        rest += length;
    }
    return found;
}

#endif
