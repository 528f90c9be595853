/* What makes the recorder start CUPTI beside a shared runtime, and what does not. */
#include "tests/recorder/probes/libraries/plugin.h"
#include "tests/recorder/probes/linked/fixture.h"

#include <cuda_runtime_api.h>
#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_IMAGE_BYTES = 1 << 16
};

/* Past the recorder, which would make way. */
static bool has_subscriber(void)
{
    void *cupti = open_library("libcupti.so.13", RTLD_LOCAL);
    __typeof__(cuptiSubscribe) *subscribe = dlvsym(cupti, "cuptiSubscribe", "libcupti.so.13");
    __typeof__(cuptiUnsubscribe) *unsubscribe = dlvsym(cupti, "cuptiUnsubscribe", "libcupti.so.13");
    CUpti_SubscriberHandle subscriber;

    if (subscribe(&subscriber, (CUpti_CallbackFunc)abort, NULL) != CUPTI_SUCCESS)
        return true;
    OK(unsubscribe(subscriber));
    return false;
}

static void *read_image(const char *name)
{
    FILE *file = fopen(beside_kernel_image(name), "rb");
    void *image = malloc(MOST_IMAGE_BYTES);

    REQUIRE(file && image && fread(image, 1, MOST_IMAGE_BYTES, file) && feof(file));
    fclose(file);
    return image;
}

static void launch_on(CUstream target, void *kernel)
{
    int count = 1;
    void *parameters[] = {&first, &second, &managed, &pinned, &count};

    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, target, parameters, NULL));
}

static void launch(void *kernel)
{
    launch_on(stream, kernel);
}

static CUlibrary load_library(const void *image, bool is_preserved)
{
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    void *value = (void *)(uintptr_t)is_preserved;
    CUlibrary library;

    OK(cuLibraryLoadData(&library, image, NULL, NULL, 0, &option, &value, 1));
    return library;
}

/* By every way from an image to a kernel, and after the program has wiped the image where it may. */
SCENARIO(cubins_need_no_callbacks)
{
    void *image = read_image("namesake1.cubin");
    CUfunction function;
    CUkernel kernel;
    CUmodule loaded, of_library;

    set_up();
    OK(cuModuleLoadData(&loaded, image));

    CUlibrary libraries[] = {load_library(image, false), load_library(image, false),
                             load_library(read_image("namesake1.cubin"), true)};
    memset(image, 0, MOST_IMAGE_BYTES);
    OK(cuModuleGetFunction(&function, loaded, "assign"));
    launch(function);
    OK(cuLibraryGetKernel(&kernel, libraries[0], "assign"));
    launch(kernel);
    OK(cuLibraryGetModule(&of_library, libraries[1]));
    OK(cuModuleGetFunction(&function, of_library, "assign"));
    launch(function);
    OK(cuLibraryGetKernel(&kernel, libraries[2], "assign"));
    OK(cuKernelGetFunction(&function, kernel));
    launch(function);
    REQUIRE(!has_subscriber());
}

static void look_up_and_launch(CUkernel kernel)
{
    CUfunction function;

    for (volatile int i = 0; i < 3; i++) {
        OK(cuKernelGetFunction(&function, kernel));
        launch_on(CU_STREAM_LEGACY, function);
    }
}

/* As cuBLAS does: after a handle has come back, in another context, and after a capture that went wrong. */
SCENARIO(function_is_looked_up_for_each_launch)
{
    CUkernel kernel, earlier;
    CUcontext other;
    CUgraph graph;

    set_up();

    CUlibrary library = load_library(read_image("namesake1.cubin"), true);
    OK(cuLibraryGetKernel(&earlier, library, "assign"));
    look_up_and_launch(earlier);
    OK(cuLibraryUnload(library));
    OK(cuLibraryLoadFromFile(&library, beside_kernel_image("namesake2.cubin"), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "assign"));
    REQUIRE(kernel == earlier);
    /* So that the name leads to another library. */
    OK(cuLibraryGetKernel(&earlier, load_library(read_image("namesake1.cubin"), true), "assign"));
    look_up_and_launch(kernel);

    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    REQUIRE(cuStreamSynchronize(stream) != CUDA_SUCCESS);
    REQUIRE(cuStreamEndCapture(stream, &graph) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    OK(cuCtxCreate(&other, NULL, 0, 0));
    look_up_and_launch(kernel);
    OK(setenv("STANDIN_CONTEXT_QUERY_SETS_ERRNO", "1", true));
    errno = EDOM;
    REQUIRE(cuKernelGetFunction(NULL, kernel) == CUDA_ERROR_INVALID_VALUE && errno == EDOM);
    REQUIRE(!has_subscriber());
}

/* As the driver does for a graph's node. */
static CUfunction function_made_unseen(const char *file)
{
    __typeof__(cuKernelGetFunction) *get_function = FIND_UNHOOKED(cuKernelGetFunction);
    CUfunction function;
    CUlibrary library;
    CUkernel kernel;

    OK(cuLibraryLoadFromFile(&library, beside_kernel_image(file), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "assign"));
    OK(get_function(&function, kernel));
    return function;
}

SCENARIO(functions_made_unseen)
{
    set_up();

    CUfunction older = function_made_unseen("namesake1.cubin");
    launch(function_made_unseen("namesake2.cubin"));
    REQUIRE(!has_subscriber());
    launch(older);
}

SCENARIO(ptx_needs_callbacks)
{
    CUkernel kernel;

    set_up();
    OK(cuLibraryGetKernel(&kernel, load_library(read_image("namesake1.cubin"), true), "assign"));
    REQUIRE(!has_subscriber());
    REQUIRE(!dlopen("absent.so", RTLD_NOW));
    OK(cuLibraryGetKernel(&kernel, load_library(read_image("namesake_with_ptx.fatbin"), true), "assign"));
    REQUIRE(dlerror());
    REQUIRE(has_subscriber());
    launch(kernel);
}

SCENARIO(forced_compilation_needs_callbacks)
{
    setenv("CUDA_FORCE_PTX_JIT", "1", true);
    set_up();
    REQUIRE(has_subscriber());
}

/* The first module is no longer known, and the only one that callbacks report has a namesake of its kernel.
 */
SCENARIO(namesake_of_an_unreported_kernel)
{
    CUmodule early, late;
    CUfunction function;
    CUcontext current;

    set_up();
    OK(cuModuleLoad(&early, beside_kernel_image("namesake2.cubin")));
    OK(cuCtxPopCurrent(&current));
    REQUIRE(cuModuleUnload(early) != CUDA_SUCCESS);
    OK(cuCtxPushCurrent(current));
    OK(cuModuleLoadData(&late, read_image("namesake_with_ptx.fatbin")));
    OK(cuModuleGetFunction(&function, early, "assign"));
    launch(function);
}

/* Looking up a variable loads the module, and no callback says which that is. */
SCENARIO(ptx_loaded_unseen)
{
    CUdeviceptr address;
    CUkernel kernel;

    set_up();

    CUlibrary library = load_library(read_image("namesake_with_ptx.fatbin"), true);
    OK(cuLibraryGetGlobal(&address, NULL, library, "ballast"));
    OK(cuLibraryGetKernel(&kernel, library, "assign"));
    launch(kernel);
}

static void *open_waiting_library(void *unused)
{
    (void)unused;
    return open_library("waiting_library.so", RTLD_LOCAL);
}

/* Another thread is inside the loader, in a constructor that waits for this one. */
SCENARIO(ptx_while_the_loader_is_held)
{
    void *image = read_image("namesake_with_ptx.fatbin");
    int ends[2];
    char byte;
    pthread_t opener;
    CUmodule loaded;

    set_up();
    OK(cuModuleLoadData(&loaded, read_image("namesake1.cubin")));
    OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    REQUIRE(dup2(ends[1], STDIN_FILENO) == STDIN_FILENO);
    OK(pthread_create(&opener, NULL, open_waiting_library, NULL));
    REQUIRE(read(ends[0], &byte, 1) == 1);
    OK(cuModuleLoadData(&loaded, image));
    REQUIRE(write(ends[0], &byte, 1) == 1);
    OK(pthread_join(opener, NULL));
}

SCENARIO(static_runtime_comes_later)
{
    set_up();
    REQUIRE(!has_subscriber());
    OK(FIND(open_library("static_plugin.so", RTLD_LOCAL), plugin_set_device)(0));
    REQUIRE(has_subscriber());
}

static void *choose_in_library_and_clear(void *library)
{
    OK(FIND(library, plugin_set_device)(0));
    OK(cudaMemset((void *)first, 0, 1));
    return NULL;
}

SCENARIO(nvidias_static_runtime_chooses)
{
    set_up();
    run_in_thread(choose_in_library_and_clear, open_library("libnvjpeg.so.13", RTLD_LOCAL));
    REQUIRE(!has_subscriber());
}

SCENARIO(runtime_behind_the_hooks)
{
    set_up();
    OK(FIND(open_library("static_plugin.so", RTLD_DEEPBIND), plugin_synchronize)());
}

SCENARIO(late_child_starts_no_callbacks)
{
    CUmodule loaded;

    set_up();

    pid_t child = fork();
    if (child == 0) {
        REQUIRE(cuModuleLoadData(&loaded, "PTX") != CUDA_SUCCESS);
        _exit(has_subscriber());
    }
    wait_for_success(child);
}
