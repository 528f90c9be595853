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
