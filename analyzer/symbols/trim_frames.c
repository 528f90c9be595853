#include "analyzer/symbols/trim_frames.h"

#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"

#include <string.h>

/* nvcc turns kernel<<<>>>() into: the kernel's host stub, a wrapper if it is a template, this stub. */
#define DEVICE_STUB "__device_stub_"

static const char *const cuda_modules[] = {"libcuda.so", "libcudart", "libcupti", "libsanitizer-public",
                                           NULL};
static const char *const runtime_internals[] = {"libcudart_static_", "__cudart", "cudart::", "__cuda", NULL};
static const char *const runtime_headers[] = {"cuda_runtime.h", "device_functions.h", "host_runtime.h", NULL};
static const char *const system_runtimes[] = {"libc.so", "libc-2.", "libpthread", "libstdc++", NULL};
static const char *const start_up_functions[] = {"_start", "__libc_start_main", "__libc_start_call_main",
                                                 NULL};

static const struct frame *frame_at(const GArray *stack, size_t index)
{
    return &g_array_index(stack, struct frame, index);
}

static bool is_named_like_runtime_call(const char *name)
{
    return g_str_has_prefix(name, "cuda") && g_ascii_isupper(name[strlen("cuda")]);
}

/* Users name their functions cudaCheck too, but those have lines of their own or a C++ signature. */
static bool is_runtime_call(const struct frame *frame)
{
    if (frame->file)
        return frame->is_library && file_name_has_any_prefix(frame->file, runtime_headers);
    if (!frame->function)
        return false;
    if (g_str_has_prefix(frame->function, "cudaError "))
        return is_named_like_runtime_call(frame->function + strlen("cudaError "));
    return is_named_like_runtime_call(frame->function) && !strchr(frame->function, '(');
}

static bool is_launch_stub(const struct frame *frame)
{
    return frame->function && strstr(frame->function, DEVICE_STUB);
}

static bool is_plumbing(const struct frame *frame)
{
    return file_name_has_any_prefix(frame->module, cuda_modules) ||
           has_any_prefix(frame->function, runtime_internals) || is_runtime_call(frame) ||
           is_launch_stub(frame);
}

/* The demangled kernel whose mangled name a device stub carries in its own, or NULL. */
static char *kernel_of_stub(const struct frame *frame)
{
    if (!frame->function || !g_str_has_prefix(frame->function, DEVICE_STUB))
        return NULL;

    const char *mangled = frame->function + strlen(DEVICE_STUB);
    g_autofree char *whole = g_strndup(mangled, strcspn(mangled, "("));
    return demangle(whole);
}

/* A tail call leaves the host stub out, so the frame after a device stub is known only by its name. */
static bool is_host_stub(const struct frame *frame, const char *kernel)
{
    if (!kernel || !frame->function)
        return false;
    if (strchr(frame->function, '(') && !strchr(kernel, '<'))
        return strcmp(frame->function, kernel) == 0;

    /* Debug information may lack the signature, and nvcc rewrites lambdas in template arguments. */
    g_autofree char *frame_name = name_unqualified(frame->function);
    g_autofree char *kernel_name = name_unqualified(kernel);
    return strcmp(frame_name, kernel_name) == 0;
}

static bool is_in_system_runtime(const struct frame *frame)
{
    return file_name_has_any_prefix(frame->module, system_runtimes);
}

/* The static runtime has no lines, its names vary by version, and it starts through pthread_once. */
static bool may_be_inside_runtime(const GArray *stack, size_t index)
{
    const struct frame *frame = frame_at(stack, index);

    if (index + 1 == stack->len)
        return false;

    const struct frame *caller = frame_at(stack, index + 1);
    return is_in_system_runtime(frame) ||
           (!frame->file && (is_in_system_runtime(caller) || g_strcmp0(frame->module, caller->module) == 0));
}

size_t count_leading_to_trim(const GArray *stack)
{
    g_autofree char *kernel = NULL;
    bool left_runtime = false;
    size_t count = 0;

    for (size_t i = 0; i < stack->len; i++) {
        const struct frame *frame = frame_at(stack, i);

        if (is_host_stub(frame, kernel))
            return i + 1;
        if (is_plumbing(frame))
            count = i + 1; /* with the doubtful frames before it */
        else if (left_runtime || !may_be_inside_runtime(stack, i))
            break;
        left_runtime |= is_runtime_call(frame) || is_launch_stub(frame);
        if (!kernel)
            kernel = kernel_of_stub(frame);
    }
    return count;
}

static bool is_start_up(const struct frame *frame)
{
    return is_in_system_runtime(frame) ||
           (frame->function && g_strv_contains(start_up_functions, frame->function));
}

size_t count_trailing_to_trim(const GArray *stack)
{
    size_t kept = stack->len;

    /* A stripped program's _start has no name, but it is what calls the C library's start-up. */
    if (kept >= 2 && !frame_at(stack, kept - 1)->function && is_start_up(frame_at(stack, kept - 2)))
        kept--;
    while (kept && is_start_up(frame_at(stack, kept - 1)))
        kept--;
    return stack->len - kept;
}

char *trimmed_runtime_call(const GArray *stack, size_t count)
{
    while (count--) {
        const struct frame *frame = frame_at(stack, count);

        if (!frame->function)
            continue;
        /* __cudaLaunchKernel itself is a tail call in the static runtime. */
        if (is_launch_stub(frame) || g_str_has_prefix(frame->function, "__cudaLaunchKernel"))
            return g_strdup("cudaLaunchKernel");

        char *name = name_unqualified(frame->function);
        if (is_named_like_runtime_call(name))
            return name;
        g_free(name);
    }
    return NULL;
}
