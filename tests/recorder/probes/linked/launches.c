/* Every form of launch, on the kernels of kernel.cu. */
#include "tests/recorder/probes/linked/fixture.h"
#include "trace/calls.h"

#include <cuda_runtime_api.h>
#include <errno.h>

enum {
    ROUNDS = 10
};

static struct {
    char letter;
    uint64_t pointer;
    short triple[3];
    int number;
} packed = {0x11, 0x2827262524232221, {0x3231, 0x3433, 0x3635}, 0x44434241};

static void *parameters[] = {&packed.letter, &packed.pointer, packed.triple, &packed.number};

static const char launch[] = "launch mixed <<<1,2,3 4,5,6 7>>> "
                             "11000000000000002122232425262728313233343536000041424344 stream=stream";

static CUfunction function_named(const char *name)
{
    CUfunction function;

    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static void launch_in_every_form(void)
{
    size_t size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                     CU_LAUNCH_PARAM_END};
    CUlaunchAttribute attributes[] = {
        {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
         .value.programmaticStreamSerializationAllowed = 1},
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1},
    };

    CUfunction mixed = function_named("mixed");
    CUlaunchConfig config = {1, 2, 3, 4, 5, 6, 7, stream, attributes, 0};
    TRACED(cuLaunchKernel(mixed, 1, 2, 3, 4, 5, 6, 7, stream, parameters, NULL), "cuLaunchKernel async %s",
           launch);
    TRACED(cuLaunchKernel(mixed, 1, 2, 3, 4, 5, 6, 7, stream, NULL, extra), "cuLaunchKernel async %s",
           launch);
    TRACED(cuLaunchCooperativeKernel(mixed, 1, 2, 3, 4, 5, 6, 7, stream, parameters),
           "cuLaunchCooperativeKernel async %s flags=1", launch);
    TRACED(cuLaunchKernelEx(&config, mixed, NULL, extra), "cuLaunchKernelEx async %s", launch);
    config.numAttrs = 1;
    TRACED(cuLaunchKernelEx(&config, mixed, parameters, NULL), "cuLaunchKernelEx async %s flags=2", launch);
    config.numAttrs = 2;
    TRACED(cuLaunchKernelEx(&config, mixed, parameters, NULL), "cuLaunchKernelEx async %s flags=3", launch);
    config.attrs = (CUlaunchAttribute[]){
        {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, .value.programmaticEvent.event = event},
        {CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, .value.launchCompletionEvent.event = event}};
    TRACED(cuLaunchKernelEx(&config, mixed, parameters, NULL), "cuLaunchKernelEx async %s", launch);
    expect("cuLaunchKernelEx async event-record stream=stream event=event flags=%d",
           TRACE_RECORD_PROGRAMMATIC);
    expect("cuLaunchKernelEx async event-record stream=stream event=event flags=%d",
           TRACE_RECORD_AT_KERNEL_START);
    REFUSED(cuLaunchKernel(mixed, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), CUDA_ERROR_INVALID_VALUE,
            "cuLaunchKernel async launch mixed <<<1,1,1 1,1,1 0>>>");
    REFUSED(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL), CUDA_ERROR_INVALID_HANDLE,
            "cuLaunchKernel async launch ? <<<1,1,1 1,1,1 0>>>");
}

SCENARIO(driver_launches)
{
    set_up();
    launch_in_every_form();
}

/* From here on, most scenarios loop: a launch that repeats an earlier one takes another way. */
SCENARIO(repeated_driver_launches)
{
    set_up();
    for (volatile int round = 0; round < ROUNDS; round++)
        launch_in_every_form();
}

SCENARIO(repeated_launch_fails)
{
    set_up();

    CUfunction bare = function_named("bare");
    for (volatile int round = 0; round < 3 * ROUNDS; round++) {
        unsigned blocks = round % ROUNDS != ROUNDS - 1;

        errno = EDOM;
        REQUIRE(cuLaunchKernel(bare, blocks, 1, 1, 1, 1, 1, 0, stream, NULL, NULL) ==
                (blocks ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE));
        REQUIRE(errno == EDOM);
        expect("cuLaunchKernel async launch bare <<<%u,1,1 1,1,1 0>>> stream=stream%s", blocks,
               blocks ? "" : " = 1");
    }
}

SCENARIO(kernel_handle_reused)
{
    set_up();

    CUfunction handle = function_named("mixed");
    for (volatile int round = 0; round < 2 * ROUNDS; round++) {
        if (round == ROUNDS) {
            TRACED(cuModuleUnload(module), "cuModuleUnload module-unload object=module");
            TRACED(cuModuleLoad(&module, kernel_image_path()), "cuModuleLoad module-load object=module");
            REQUIRE(function_named("bare") == handle);
        }
        TRACED(cuLaunchKernel(handle, 1, 2, 3, 4, 5, 6, 7, stream, parameters, NULL),
               "cuLaunchKernel async %s",
               round < ROUNDS ? launch : "launch bare <<<1,2,3 4,5,6 7>>> stream=stream");
    }
}

/* A runtime launches a CUkernel, not a CUfunction. */
static void launch_by_runtime(bool name_is_seen)
{
    const dim3 grid = {1, 2, 3}, block = {4, 5, 6};
    CUlibrary library;
    CUkernel kernel;

    set_up();
    OK(cudaFree(NULL));
    OK(cuLibraryLoadFromFile(&library, kernel_image_path(), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "mixed"));
    start_comparing();
    for (volatile int round = 0; round < ROUNDS; round++)
        TRACED(cudaLaunchKernel(kernel, grid, block, parameters, 7, stream), "%scuLaunchKernel async %s",
               name_is_seen ? "cudaLaunchKernel>" : "", launch);
    TRACED(cudaLaunchCooperativeKernel(kernel, grid, block, parameters, 7, stream),
           "%scuLaunchCooperativeKernel async %s flags=1", name_is_seen ? "cudaLaunchCooperativeKernel>" : "",
           launch);
}

SCENARIO(hooked_runtime_launches)
{
    launch_by_runtime(true);
}

/* Callbacks would cost too much here. */
SCENARIO(unwatched_runtime_launches)
{
    launch_by_runtime(false);
}
