#include "analyzer/symbols/packages.h"

#include <string.h>

#include "analyzer/symbols/origin.h"

static const struct {
    const char *package, *module; /* how the name of a binary begins; a scrubbed trace has no folders */
    enum framework framework;
} frameworks[] = {
    {"torch", "libtorch", FRAMEWORK_PYTORCH},
    {"torch", "libc10", FRAMEWORK_PYTORCH},
    {"triton", "__triton_launcher", FRAMEWORK_PYTORCH}, /* whose streams it launches on */
    {"triton", "cuda_utils.cpython-", FRAMEWORK_PYTORCH},
    {"cupy", "_kernel.cpython-", FRAMEWORK_CUPY},
    {"cupyx", NULL, FRAMEWORK_CUPY},
    {"cupy_backends", NULL, FRAMEWORK_CUPY},
    {"jax", "xla_", FRAMEWORK_OTHER},
    {"jaxlib", NULL, FRAMEWORK_OTHER},
    {"tensorflow", "libtensorflow", FRAMEWORK_OTHER},

    {"numba", NULL, FRAMEWORK_OTHER},
};

const char *frame_package(const struct frame *frame)
{
    const char *path = frame->is_script ? frame->file : frame->module;
    const char *start = path ? path_in_packages(path) : NULL;

    if (!start)
        return NULL;

    g_autofree char *name = g_strndup(start, strcspn(start, "/."));

    return g_intern_string(name);
}

enum framework frame_framework(const struct frame *frame)
{
    const char *package = frame_package(frame);

    for (size_t i = 0; i < G_N_ELEMENTS(frameworks); i++)
        if (g_strcmp0(package, frameworks[i].package) == 0 ||
            file_name_has_any_prefix(frame->module, (const char *[]){frameworks[i].module, NULL}))
            return frameworks[i].framework;
    return FRAMEWORK_NONE;
}

enum framework stack_framework(const GArray *stack)
{
    enum framework found = FRAMEWORK_NONE;

    for (size_t i = 0; i < stack->len && (!found || found == FRAMEWORK_OTHER); i++) {
        enum framework framework = frame_framework(&g_array_index(stack, struct frame, i));

        found = framework ? framework : found;
    }
    return found;
}

/* The dispatcher enters add_.Tensor through at::_ops::add__Tensor::call. */
char *stack_operator(const GArray *stack)
{
    static const char prefix[] = "at::_ops::";

    for (size_t i = stack->len; i--;) {
        const char *name = g_array_index(stack, struct frame, i).function;

        if (!name || !g_str_has_prefix(name, prefix))
            continue;

        g_autoptr(GRegex) overload =
            g_regex_new("(_dim|_self)?(_[A-Z]\\w*|_out|_dtype(_layout)?|_device|_int)?::.*", 0, 0, NULL);
        g_autofree char *bare = g_regex_replace_literal(overload, name + strlen(prefix), -1, 0, "", 0, NULL);

        return bare ? g_strconcat("aten::", bare, NULL) : NULL;
    }
    return NULL;
}

/* Packing turns them into symbols. */
bool trace_has_python_frames(const struct trace *trace)
{
    const GPtrArray *symbols = trace_definitions(trace, TRACE_SYMBOL);

    for (size_t i = 0; i < symbols->len; i++)
        if (trace_frame_module(((const struct trace_symbol *)symbols->pdata[i])->frame) ==
            TRACE_SCRIPT_MODULE)
            return true;
    return trace_definitions(trace, TRACE_SCRIPT_FRAME)->len;
}

bool trace_lacks_python_frames(const struct trace *trace)
{
    static const char *const interpreters[] = {"python", "libpython", "pypy", "libpypy", NULL};
    const GPtrArray *modules = trace_definitions(trace, TRACE_MODULE);

    for (size_t i = 0; i < modules->len; i++)
        if (file_name_has_any_prefix(((const struct trace_module *)modules->pdata[i])->path, interpreters))
            return !trace_has_python_frames(trace);
    return false;
}
