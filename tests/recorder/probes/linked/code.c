/* Kernels of one name in several modules. */
#include "tests/recorder/probes/linked/fixture.h"

#include <cupti_callbacks.h>

static const char *variant_path(int variant)
{
    return beside_kernel_image(variant == 1 ? "namesake1.cubin" : "namesake2.cubin");
}

static CUmodule load_module(int variant)
{
    CUmodule loaded;

    OK(cuModuleLoad(&loaded, variant_path(variant)));
    return loaded;
}

static CUkernel load_kernel(int variant)
{
    CUlibrary library;
    CUkernel kernel;

    OK(cuLibraryLoadFromFile(&library, variant_path(variant), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "assign"));
    return kernel;
}

static CUfunction function_in(CUmodule loaded)
{
    CUfunction function;

    OK(cuModuleGetFunction(&function, loaded, "assign"));
    return function;
}

/* Loads its module, and no callback says which that is. */
static CUfunction function_of(CUkernel kernel)
{
    CUfunction function;

    OK(cuKernelGetFunction(&function, kernel));
    return function;
}

static void launch_in(CUstream queue, void *function)
{
    int count = 100;
    void *parameters[] = {&first, &second, &managed, &pinned, &count};

    OK(cuLaunchKernel(function, 4, 1, 1, 32, 1, 1, 0, queue, parameters, NULL));
}

static void launch(void *function)
{
    launch_in(stream, function);
}

static void ignore_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *details)
{
    (void)data, (void)domain, (void)id, (void)details;
}

SCENARIO(namesakes_in_modules)
{
    set_up();

    CUmodule modules[] = {load_module(1), load_module(2), load_module(1)};
    for (int i = 0; i < 3; i++)
        launch(function_in(modules[i]));
}

SCENARIO(namesakes_in_libraries)
{
    set_up();

    CUkernel one = load_kernel(1), two = load_kernel(2);
    launch(one);
    launch(two);
}

SCENARIO(namesakes_loaded_unseen)
{
    set_up();

    CUfunction early = function_of(load_kernel(1));
    launch(early);
    launch(function_of(load_kernel(2)));
    OK(cuModuleUnload(module)); /* empties the recorder's caches */
    launch(early);
}

SCENARIO(namesake_replaces_module)
{
    set_up();

    CUmodule old = load_module(1);
    launch(function_in(old));
    OK(cuModuleUnload(old));
    launch(function_of(load_kernel(2)));
}

static void launch_namesakes_beside_profiler(bool stays)
{
    CUpti_SubscriberHandle subscriber;

    set_up();

    CUmodule early = load_module(1);
    OK(cuptiSubscribe(&subscriber, ignore_callback, NULL));
    if (!stays)
        OK(cuptiUnsubscribe(subscriber));
    launch(function_in(early));
    launch(function_in(load_module(2)));
    OK(cuModuleUnload(early));
    REQUIRE(load_module(2) == early);
    launch(function_in(early));
}

SCENARIO(namesakes_under_profiler)
{
    launch_namesakes_beside_profiler(true);
}

SCENARIO(namesakes_after_profiler)
{
    launch_namesakes_beside_profiler(false);
}

SCENARIO(ptx_under_profiler)
{
    CUpti_SubscriberHandle subscriber;
    CUmodule compiled;

    set_up();
    OK(cuptiSubscribe(&subscriber, ignore_callback, NULL));
    OK(cuModuleLoad(&compiled, beside_kernel_image("namesake_with_ptx.fatbin")));
    launch(function_in(compiled));
}

static void count_callback(void *count, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *details)
{
    (void)details;
    *(int *)count += domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED;
}

/* The profiler hears of the loads that it asks for and no others, and cannot turn them off for the recorder.
 */
SCENARIO(loaded_under_profiler)
{
    CUpti_SubscriberHandle subscriber, second;
    static int loads;

    set_up();
    OK(cuptiSubscribe(&subscriber, count_callback, &loads));
    REQUIRE(cuptiSubscribe(&second, ignore_callback, NULL) == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    launch(load_kernel(1));
    REQUIRE(loads == 0);
    OK(cuptiEnableCallback(true, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED));
    launch(load_kernel(2));
    REQUIRE(loads == 1);
    OK(cuptiEnableDomain(false, subscriber, CUPTI_CB_DOMAIN_RESOURCE));
    launch(load_kernel(1));
    launch(function_in(load_module(2)));
    REQUIRE(loads == 1);
}

SCENARIO(racing_kernels)
{
    CUstream other;

    set_up();
    OK(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));

    CUfunction one = function_in(load_module(1)), two = function_in(load_module(2));
    launch(one);
    launch_in(other, two);
    OK(cuCtxSynchronize());
}
