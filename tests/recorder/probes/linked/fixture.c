#include "tests/recorder/probes/linked/fixture.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

CUcontext context;
CUstream stream;
CUevent event;
CUmodule module;
CUdeviceptr first, second, managed;
void *pinned, *pageable;

static void allocate_buffers(void)
{
    OK(cuMemAlloc(&first, BUFFER_SIZE));
    OK(cuMemAlloc(&second, BUFFER_SIZE));
    OK(cuMemAllocManaged(&managed, BUFFER_SIZE, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAllocHost(&pinned, BUFFER_SIZE));
    pageable = aligned_alloc(BUFFER_SIZE, BUFFER_SIZE);
    NAME_RANGE(first, BUFFER_SIZE);
    NAME_RANGE(second, BUFFER_SIZE);
    NAME_RANGE(managed, BUFFER_SIZE);
    NAME_RANGE(pinned, BUFFER_SIZE);
    NAME_RANGE(pageable, BUFFER_SIZE);
}

void set_up(void)
{
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuEventCreate(&event, 0));
    OK(cuModuleLoad(&module, kernel_image_path()));
    NAME(context);
    NAME(stream);
    NAME(event);
    NAME(module);
    allocate_buffers();
    start_comparing();
}

void start_comparing(void)
{
    CUdevice device;

    REQUIRE(cuDeviceGet(&device, -1) == CUDA_ERROR_INVALID_DEVICE);
}

void clear_bytes(size_t count)
{
    TRACED(cuMemsetD8(first, 0, count), "cuMemsetD8_v2 memset first device/device %zu", count);
}

const char *kernel_image_path(void)
{
    return getenv("PROBE_KERNEL_IMAGE");
}

const char *beside_kernel_image(const char *name)
{
    static char path[PATH_MAX];
    const char *neighbour = kernel_image_path();

    snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(neighbour, '/') - neighbour), neighbour, name);
    return path;
}

void *find_unhooked(const char *name)
{
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");

    return look_up(open_library("libcuda.so.1", RTLD_LOCAL), name);
}

void run_in_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;

    OK(pthread_create(&thread, NULL, work, argument));
    OK(pthread_join(thread, NULL));
}

void wait_for_success(pid_t child)
{
    int status;

    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}
