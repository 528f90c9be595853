#include "tests/support/python.h"

#include "tests/support/process.h"

#include <stdio.h>

/* The first is not supported. A "t" marks a free-threaded build. */
static const char *const versions[] = {"3.9",  "3.10", "3.11",  "3.12", "3.13",
                                       "3.14", "3.15", "3.13t", "3.14t"};

static const char describe_self[] = "import ctypes, sys, sysconfig\n"
                                    "setting = sysconfig.get_config_var\n"
                                    "print(sys.executable, setting('INCLUDEPY'), sep='\\n')\n"
                                    "print(setting('LIBDIR'), setting('INSTSONAME'), sep='/')";

static const char try_each[] =
    "for program in .toolkit/conda/$1/bin/$1 \"$(pyenv root)\"/versions/*/bin/$1 $1; do\n"
    "    \"$program\" -c \"$2\" && break\n"
    "done 2>/dev/null";

/* This runs in a constructor, where neither Check's assertions nor GLib's errors work yet. */
static struct python *find_version(const char *version)
{
    g_autofree char *name = g_strconcat("python", version, NULL);
    g_autofree char *output = NULL;

    g_spawn_sync(NULL, (char **)STRINGS("/bin/sh", "-c", try_each, "sh", name, describe_self), NULL, 0, NULL,
                 NULL, &output, NULL, NULL, NULL);

    g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
    if (g_strv_length(lines) < 3)
        return NULL;

    struct python python = {strtoul(version + strlen("3."), NULL, 10), g_str_has_suffix(version, "t"),
                            g_strdup(lines[0]), g_strdup(lines[1]), g_strdup(lines[2])};
    return g_memdup2(&python, sizeof python);
}

static void add_or_skip(GPtrArray *list, struct python *python, const char *file)
{
    if (g_file_test(file, G_FILE_TEST_EXISTS) && !g_str_has_suffix(file, ".a"))
        g_ptr_array_add(list, python);
    else
        fprintf(stderr, "skipped: the tests of Python 3.%u that need %s\n", python->minor_version, file);
}

static void find_all(GPtrArray **found)
{
    for (int need = 0; need < PYTHON_NEED_COUNT; need++)
        found[need] = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        struct python *python = find_version(versions[i]);

        if (!python) {
            fprintf(stderr, "skipped: the tests of Python %s, which was not found\n", versions[i]);
        } else if (i == 0) {
            g_ptr_array_add(found[PYTHON_UNSUPPORTED], python);
        } else {
            g_autofree char *header = g_build_filename(python->headers, "Python.h", NULL);

            g_ptr_array_add(found[PYTHON_SUPPORTED], python);
            add_or_skip(found[PYTHON_WITH_HEADERS], python, header);
            add_or_skip(found[PYTHON_WITH_LIBRARY], python, python->library);
        }
    }
}

const GPtrArray *pythons(enum python_need need)
{
    static GPtrArray *found[PYTHON_NEED_COUNT];

    if (!found[need])
        find_all(found);
    return found[need];
}
