/* Which modules exact mode patches, with the Sanitizer API of libraries/sanitizer.c. */
#include "preload/exact/kernels/sanitizer_abi.h"
#include "tests/recorder/probes/linked/fixture.h"

#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *sanitizer;

static void choose_exact_mode(void)
{
    const char *image = kernel_image_path();
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%.*s/libsanitizer-public.so", (int)(strrchr(image, '/') - image), image);
    sanitizer = open_library(path, RTLD_LOCAL);
    OK(setenv("CUDATRACE_EXACT", "1", true));
}

static void set_up_exact_mode(void)
{
    choose_exact_mode();
    set_up();
}

static int patched_modules(void)
{
    return *(int *)find_symbol(sanitizer, "patched_modules");
}

static void announce_module(void)
{
    static unsigned char cubin[1 << 20];
    void (*report_load)(const struct tool_module *) = find_symbol(sanitizer, "report_load");
    FILE *file = fopen(kernel_image_path(), "rb");

    REQUIRE(file);
    report_load(&(struct tool_module){context, module, fread(cubin, 1, sizeof cubin, file), cubin});
    OK(fclose(file));
}

SCENARIO(module_for_exact_mode)
{
    set_up_exact_mode();
    announce_module();
    printf("patched %d\n", patched_modules());
}

SCENARIO(patches_do_not_load)
{
    set_up_exact_mode();
    *(int *)find_symbol(sanitizer, "patches_error") = 7;
    announce_module();
}

SCENARIO(module_loaded_in_capture)
{
    CUgraph graph;
    CUgraphExec executable;

    set_up_exact_mode();
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    announce_module();
    OK(cuStreamEndCapture(stream, &graph));
    printf("patched %d, ", patched_modules());
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    printf("then %d\n", patched_modules());
}

/* The driver still answers for a handle that the recorder has kept. */
static void print_whether_loaded(CUlibrary library)
{
    CUfunction function;
    CUkernel kernel;

    printf("loaded %d %d, ", cuModuleGetFunction(&function, module, "bare") == CUDA_SUCCESS,
           cuLibraryGetKernel(&kernel, library, "bare") == CUDA_SUCCESS);
}

SCENARIO(code_unloaded_in_capture)
{
    CUlibrary library;
    CUmodule later;
    CUgraph graph;

    set_up_exact_mode();
    OK(cuLibraryLoadFromFile(&library, kernel_image_path(), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuModuleLoad(&later, kernel_image_path()));
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    OK(cuModuleUnload(module));
    OK(cuLibraryUnload(library));
    REQUIRE(cuModuleUnload(module) == CUDA_ERROR_INVALID_HANDLE);
    print_whether_loaded(library);
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuModuleUnload(later));
    print_whether_loaded(library);
    REQUIRE(cuModuleUnload(later) != CUDA_SUCCESS);
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    OK(cuStreamEndCapture(stream, &graph));
}

static bool exists(CUstream handle)
{
    unsigned flags;

    return cuStreamGetFlags(handle, &flags) == CUDA_SUCCESS;
}

SCENARIO(streams_destroyed_in_exact_mode)
{
    CUstream streams[20];
    int kept = 0;

    set_up_exact_mode();
    for (int i = 0; i < 20; i++)
        OK(cuStreamCreate(&streams[i], 0));
    for (int i = 0; i < 20; i++)
        OK(cuStreamDestroy(streams[i]));
    for (int i = 0; i < 20; i++)
        kept += exists(streams[i]);
    printf("kept %d, oldest %d, newest %d\n", kept, exists(streams[0]), exists(streams[19]));
    REQUIRE(cuStreamSynchronize(streams[19]) == CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(cuStreamDestroy(streams[19]) == CUDA_ERROR_INVALID_HANDLE);
}

SCENARIO(child_exits_in_exact_mode)
{
    int status;

    set_up_exact_mode();
    OK(fflush(stdout));
    if (fork() == 0) {
        printf("child exits, ");
        exit(3);
    }
    REQUIRE(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 3);
    printf("parent exits, ");
}

SCENARIO(profiler_comes_in_exact_mode)
{
    CUpti_SubscriberHandle profiler;

    set_up_exact_mode();
    cuptiSubscribe(&profiler, NULL, NULL);
    announce_module();
    printf("patched %d\n", patched_modules());
}

SCENARIO(child_comes_before_init_in_exact_mode)
{
    void *function;

    choose_exact_mode();
    OK(cuGetProcAddress("cuInit", &function, CUDA_VERSION, 0, NULL));

    pid_t child = fork();
    if (child == 0) {
        set_up();
        announce_module();
        printf("patched %d\n", patched_modules());
        exit(0);
    }
    wait_for_success(child);
}
