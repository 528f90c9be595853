/* Loops that run for long enough to take every shortcut, while something changes around them. */
#include "tests/recorder/probes/linked/fixture.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <glob.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CUDA = 1,
    ROUNDS_PER_CHANGE = 20,
    CHANGES = 7
};

static void (*report)(CUdeviceptr, int64_t, int);
static CUfunction bare;

static void set_up_loop(void)
{
    report = find_symbol(open_library("allocator.so", RTLD_GLOBAL), "report");
    set_up();
    *(CUstream *)find_symbol(RTLD_DEFAULT, "current_stream") = stream;
    OK(cuModuleGetFunction(&bare, module, "bare"));
}

/* The pause lets the recorder learn the rate of its clock. */
static void make_tensor(void)
{
    usleep(200);
    report(first, 512, CUDA);
    report(first, -512, CUDA);
}

static void change(int which)
{
    static CUcontext other;
    CUgraph graph;
    int device;

    if (which == 1)
        OK(cudaGetDevice(&device) || cudaGetDevice(&device)); /* the first may pass for the runtime's own */
    else if (which == 2)
        OK(cudaSetDevice(0));
    else if (which == 3)
        OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    else if (which == 4)
        OK(cuStreamEndCapture(stream, &graph));
    else if (which == 5)
        OK(cuCtxCreate(&other, NULL, 0, 0));
    else if (which == 6)
        OK(cuCtxDestroy(other));
}

/* The memset has no shortcut, so it shows what the other records should say. */
static void *loop_through_changes(void *unused)
{
    OK(cudaFree(NULL));
    for (volatile int i = 0; i < CHANGES * ROUNDS_PER_CHANGE; i++) {
        if (i % ROUNDS_PER_CHANGE == 0)
            change(i / ROUNDS_PER_CHANGE);
        OK(cuMemsetD8Async(first, 0, 1, stream));
        make_tensor();
        OK(cuLaunchKernel(bare, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){NULL}, NULL));
    }
    return unused;
}

/* The second thread takes over the workspace of the first. */
SCENARIO(changes_around_a_loop)
{
    set_up_loop();
    for (volatile int i = 0; i < 2; i++)
        run_in_thread(loop_through_changes, NULL);
}

struct choice {
    unsigned context; /* 0 for none */
    bool is_hooked;
};

/* Nothing but launches follows a choice. Their grid is 1 more than the context's number. */
static void launch_after_each(const struct choice *choices, size_t count, CUcontext other)
{
    __typeof__(cuCtxSetCurrent) *choose_unseen = FIND_UNHOOKED(cuCtxSetCurrent);
    CUcontext contexts[] = {NULL, context, other};
    CUlibrary library;
    CUkernel kernel;

    OK(cuLibraryLoadFromFile(&library, kernel_image_path(), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "bare"));
    for (volatile size_t i = 0; i < ROUNDS_PER_CHANGE * count; i++) {
        struct choice choice = choices[i / ROUNDS_PER_CHANGE];

        if (i % ROUNDS_PER_CHANGE == 0)
            OK((choice.is_hooked ? cuCtxSetCurrent : choose_unseen)(contexts[choice.context]));
        REQUIRE(cuLaunchKernel((CUfunction)kernel, 1 + choice.context, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) ==
                (choice.context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT));
    }
}

static CUcontext retain_other(__typeof__(cuDevicePrimaryCtxRetain) *retain)
{
    CUcontext other;

    OK(retain(&other, 1));
    return other;
}

SCENARIO(only_context_is_dropped_unseen)
{
    set_up();
    launch_after_each((struct choice[]){{1, true}, {0, false}, {1, false}}, 3, NULL);
}

SCENARIO(known_context_is_chosen_unseen)
{
    set_up();
    launch_after_each((struct choice[]){{1, true}, {2, false}, {1, false}}, 3,
                      retain_other(cuDevicePrimaryCtxRetain));
}

SCENARIO(unknown_context_is_chosen)
{
    set_up();
    launch_after_each((struct choice[]){{1, true}, {2, true}, {1, false}}, 3,
                      retain_other(FIND_UNHOOKED(cuDevicePrimaryCtxRetain)));
}

SCENARIO(deeply_bound_library_chooses_its_own_context)
{
    set_up();
    open_library("allocator.so", RTLD_DEEPBIND);
    launch_after_each((struct choice[]){{1, true}, {2, false}, {1, false}}, 3,
                      retain_other(FIND_UNHOOKED(cuDevicePrimaryCtxRetain)));
}

/* What a child records for itself is another test's matter. */
static void remove_trace_of(pid_t child)
{
    char pattern[64];
    glob_t found;

    snprintf(pattern, sizeof pattern, "*.%d.*.ctrace", child);
    OK(glob(pattern, 0, NULL, &found));
    OK(unlink(found.gl_pathv[0]));
    globfree(&found);
}

SCENARIO(fork_inside_a_loop)
{
    pid_t child = -1;

    set_up_loop();
    for (volatile int i = 0; i < 2 * ROUNDS_PER_CHANGE; i++) {
        if (i == ROUNDS_PER_CHANGE && (child = (pid_t)syscall(SYS_fork))) /* runs no atfork handlers */
            wait_for_success(child);
        make_tensor();
        cuLaunchKernel(bare, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    }
    if (!child)
        _exit(0);
    remove_trace_of(child);
}
