#include "preload/stack/interpreter.h"

#include "preload/util/loader.h"

/* Bound at start-up if Python is the program or is linked to it, which spares the loader's lock. */
#define WEAK __attribute__((weak, visibility("default")))
extern const char PyCode_Type[] WEAK, PyUnicode_Type[] WEAK, PyBytes_Type[] WEAK, Py_Version[] WEAK;
extern void PyGILState_GetThisThreadState(void) WEAK, Py_IsFinalizing(void) WEAK, _Py_IsFinalizing(void) WEAK;
extern void Py_NewRef(void) WEAK, _Py_NegativeRefcount(void) WEAK;

#define SYMBOL(library, name) ((library) ? module_symbol(library, #name) : (void *)(name))

enum {
    RELEASE_CANDIDATE = 0xc0 /* layouts change until then */
};

static unsigned minor_version(const struct module *library)
{
    const void *exported = SYMBOL(library, Py_Version);

    /* Py_NewRef came with 3.10, and Py_Version with 3.11. */
    if (!exported)
        return SYMBOL(library, Py_NewRef) ? 10 : 0;

    uint64_t version = word_at(exported, 0);
    return version >> 24 == 3 && (version & 0xff) >= RELEASE_CANDIDATE ? version >> 16 & 0xff : 0;
}

/* A free-threaded build has a larger object header, which moves the size that a type states. */
static bool is_ordinary_build(const struct module *library, const void *code_type,
                              const struct python_layout *layout)
{
    bool is_debug_build = SYMBOL(library, _Py_NegativeRefcount);

    return !is_debug_build && word_at(code_type, PYTHON_TYPE_INSTANCE_SIZE) == layout->code_size;
}

static struct interpreter examine(const struct module *library)
{
    const struct python_layout *layout = python_layout_of(minor_version(library));
    void *is_finalizing = SYMBOL(library, Py_IsFinalizing);
    struct interpreter python = {
        .was_seen = true,
        .code_type = SYMBOL(library, PyCode_Type),
        .string_type = SYMBOL(library, PyUnicode_Type),
        .bytes_type = SYMBOL(library, PyBytes_Type),
        .own_thread = SYMBOL(library, PyGILState_GetThisThreadState),
        .is_finalizing = is_finalizing ? is_finalizing : SYMBOL(library, _Py_IsFinalizing),
    };

    if (layout && python.code_type && python.own_thread && python.is_finalizing &&
        is_ordinary_build(library, python.code_type, layout))
        python.layout = layout;
    return python;
}

bool interpreter_find(struct interpreter *python)
{
    struct module library;

    if (python->was_seen)
        return false;
    if (PyGILState_GetThisThreadState)
        *python = examine(NULL);
    else if (module_named("libpython3.", &library))
        *python = examine(&library);
    return python->layout;
}
