#include "preload/stack/interpreter.h"

#include "preload/state/define.h"
#include "preload/util/loader.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* Bound at start-up if Python is the program or is linked to it, which spares the loader's lock. */
#define WEAK __attribute__((weak, visibility("default")))
extern const char PyCode_Type[] WEAK, PyUnicode_Type[] WEAK, PyBytes_Type[] WEAK, Py_Version[] WEAK;
extern void PyGILState_GetThisThreadState(void) WEAK, Py_IsFinalizing(void) WEAK, _Py_IsFinalizing(void) WEAK;
extern void Py_NewRef(void) WEAK, _Py_NegativeRefcount(void) WEAK, _Py_DecRefShared(void) WEAK;

#define SYMBOL(library, name) ((library) ? module_symbol(library, #name) : (void *)(name))

enum {
    RELEASE_CANDIDATE = 0xc0, /* layouts change until then */
    PYTHON_3_10 = 0x030a00f0,
};

/* As PY_VERSION_HEX, or 0 if the interpreter does not tell. */
static uint32_t version_of(const struct module *library)
{
    const void *exported = SYMBOL(library, Py_Version);

    /* Py_NewRef came with 3.10, and Py_Version with 3.11. */
    if (!exported)
        return SYMBOL(library, Py_NewRef) ? PYTHON_3_10 : 0;
    return word_at(exported, 0);
}

static const struct python_layout *layout_of(const struct module *library, const void *code_type)
{
    uint32_t version = version_of(library);
    bool is_debug_build = SYMBOL(library, _Py_NegativeRefcount);
    bool is_free_threaded = SYMBOL(library, _Py_DecRefShared);

    if (!code_type || is_debug_build || version >> 24 != 3 || (version & 0xff) < RELEASE_CANDIDATE)
        return NULL;

    /* Other options of a build show in the size that the type states. */
    const struct python_layout *layout = python_layout_of(version >> 16 & 0xff, is_free_threaded);
    return layout && word_at(common_fields(layout, code_type), PYTHON_TYPE_INSTANCE_SIZE) == layout->code_size
               ? layout
               : NULL;
}

static void name_unsupported(const struct module *library)
{
    struct module holder;
    char *path = malloc(PATH_MAX);

    if (path && (library || module_at((uintptr_t)PyGILState_GetThisThreadState, &holder))) {
        module_path(library ? library : &holder, path);
        define_library(TRACE_LIBRARY_UNREAD_PYTHON, version_of(library), path);
    }
    free(path);
}

static bool is_version(const char *text)
{
    return !text[strspn(text, "0123456789.-sot")];
}

/* Empty unless its file has that name, with no more than a version after it: python3.13t, or
 * libpython3.12.so.1.0. */
static struct module module_if_named(uintptr_t address, const char *name)
{
    struct module module;
    char *path = malloc(PATH_MAX);
    bool is_found = path && module_at(address, &module);

    if (is_found)
        module_path(&module, path);
    if (!is_found || !has_prefix(path, name) || !is_version(basename(path) + strlen(name)))
        module = (struct module){0};
    free(path);
    return module;
}

static struct interpreter examine(const struct module *library)
{
    void *is_finalizing = SYMBOL(library, Py_IsFinalizing);
    struct interpreter python = {
        .was_seen = true,
        .code_type = SYMBOL(library, PyCode_Type),
        .string_type = SYMBOL(library, PyUnicode_Type),
        .bytes_type = SYMBOL(library, PyBytes_Type),
        .own_thread = SYMBOL(library, PyGILState_GetThisThreadState),
        .is_finalizing = is_finalizing ? is_finalizing : SYMBOL(library, _Py_IsFinalizing),
    };

    if (python.own_thread && python.is_finalizing)
        python.layout = layout_of(library, python.code_type);
    if (!python.layout)
        name_unsupported(library);
    python.own_code[0] = module_if_named(getauxval(AT_ENTRY), "python");
    python.own_code[1] = module_if_named((uintptr_t)python.own_thread, "libpython");
    python.own_code[2] = module_if_named((uintptr_t)gnu_get_libc_version(), "libc");
    return python;
}

bool interpreter_find(struct interpreter *python)
{
    struct module library;

    if (python->was_seen)
        return false;
    if (PyGILState_GetThisThreadState)
        *python = examine(NULL);
    else if (module_named("libpython", &library) || module_named("libpypy", &library))
        *python = examine(&library);
    return python->layout;
}

bool interpreter_is_free_threaded(void)
{
    struct module library;

    /* As in libpython3.14t.so. */
    return _Py_DecRefShared ||
           (module_named("libpython", &library) && strstr(basename(library.name), "t.so"));
}
