/* Programs that never run out of new things for the trace to define, or that keep all they make. */
#include "tests/recorder/probes/linked/fixture.h"
#include "tests/recorder/probes/linked/volume.h"

#include <string.h>

static void descend(unsigned path);

__attribute__((noinline)) static void turn(unsigned path)
{
    descend(path);
}

/* Each bit of `path` leaves other frames. */
__attribute__((noinline)) static void descend(unsigned path)
{
    if (path <= 1)
        OK(cuMemsetD8Async(first, 0, 1, stream));
    else
        (path & 1 ? turn : descend)(path >> 1);
}

SCENARIO(endless_stacks)
{
    set_up();
    for (unsigned i = 0; i < LONG_RUN_ROUNDS; i++)
        descend(i);
    OK(cuCtxSynchronize());
}

static void rename_kernel(char *image, size_t size, const char *old_name, const char *new_name)
{
    size_t length = strlen(old_name) + 1;

    for (char *at = image; (at = memmem(at, image + size - at, old_name, length));)
        memcpy(at, new_name, length);
}

/* As a JIT compiler does. */
SCENARIO(endless_kernels)
{
    static char image[1 << 16];
    FILE *file = fopen(kernel_image_path(), "r");
    char name[] = "bare", next[sizeof name];

    REQUIRE(file);

    size_t size = fread(image, 1, sizeof image, file);
    fclose(file);
    set_up();
    for (int i = 0; i < LONG_RUN_ROUNDS / 4; i++) {
        CUmodule compiled;
        CUfunction kernel;

        snprintf(next, sizeof next, "%04X", (uint16_t)i);
        rename_kernel(image, size, name, next);
        memcpy(name, next, sizeof name);
        OK(cuModuleLoadData(&compiled, image));
        OK(cuModuleGetFunction(&kernel, compiled, name));
        OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
        OK(cuModuleUnload(compiled));
    }
    OK(cuCtxSynchronize());
}

SCENARIO(endless_leak)
{
    CUdeviceptr leaked;

    set_up();
    for (int i = 0; i < LONG_RUN_ROUNDS / 2; i++)
        OK(cuMemAlloc(&leaked, 1));
    OK(cuCtxSynchronize());
}

/* Without these, the analyzer would take the memory for pageable. */
SCENARIO(endless_pinning)
{
    void *leaked;

    set_up();
    for (int i = 0; i < LONG_RUN_ROUNDS / 2; i++)
        OK(cuMemAllocHost(&leaked, 1));
}
