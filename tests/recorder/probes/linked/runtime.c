/* The runtime API, whether symbol hooks or callbacks see it, or neither. */
#include "tests/recorder/probes/linked/fixture.h"

#include <cuda_runtime_api.h>
#include <cupti_callbacks.h>

static void set_up_runtime(void)
{
    set_up();
    OK(cudaSetDevice(0));
    start_comparing();
}

SCENARIO(runtime_calls)
{
    cudaStream_t created;
    void *buffer;

    set_up_runtime();
    TRACED(cudaSetDevice(0), "cudaSetDevice>cuCtxSetCurrent context-select object=context");
    expect("cudaSetDevice> set-device device=0");
    TRACED(cudaMalloc(&buffer, 64), "cudaMalloc>cuMemAlloc_v2 allocate device buffer 64");
    TRACED(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking),
           "cudaStreamCreateWithFlags>cuStreamCreate stream-create stream=created flags=1");
    NAME(buffer);
    NAME(created);
    TRACED(cudaMemcpyAsync(buffer, pinned, 8, cudaMemcpyHostToDevice, created),
           "cudaMemcpyAsync>cuMemcpyHtoDAsync_v2 async copy buffer device/device <- pinned host/pinned 8 "
           "stream=created");
    TRACED(cudaMemcpy(buffer, pinned, 8, cudaMemcpyHostToHost),
           "cudaMemcpy>cuMemcpy copy buffer host/device <- pinned host/pinned 8");
    TRACED(cudaMemcpy(buffer, pinned, 8, cudaMemcpyDefault),
           "cudaMemcpy>cuMemcpy copy buffer unstated/device <- pinned unstated/pinned 8");
    TRACED(cudaFree(buffer), "cudaFree>cuMemFree_v2 free device buffer 0");
    REFUSED(cudaFree(buffer), cudaErrorInvalidValue, "cudaFree>cuMemFree_v2 free device buffer 0");
    TRACED(cuCtxSynchronize(), "cuCtxSynchronize context-sync");
}

SCENARIO(failures_in_the_runtime)
{
    set_up_runtime();
    REFUSED(cudaSetDevice(9), cudaErrorInvalidDevice, "cudaSetDevice> set-device device=9");
    REFUSED(cudaMemcpy(pinned, pageable, 8, 99), cudaErrorInvalidMemcpyDirection,
            "cudaMemcpy> copy pinned invalid/pinned <- pageable invalid/pageable 8");
    REFUSED(cudaMemcpyToSymbol(pinned, pageable, 8, 0, cudaMemcpyHostToDevice), cudaErrorInvalidSymbol,
            "cudaMemcpyToSymbol> copy pinned symbol/unknown <- pageable host/pageable 8");
    REFUSED(cudaMemcpy2DAsync((void *)first, 8, pinned, 32, 16, 2, cudaMemcpyHostToDevice, stream),
            cudaErrorInvalidPitchValue,
            "cudaMemcpy2DAsync> async copy first device/device <- pinned host/pinned 16x2x1 pitch=8,32 "
            "slice=0,0 stream=stream");
    REQUIRE(cudaGetLastError() == cudaErrorInvalidPitchValue);
    OK(cudaGetLastError());
}

SCENARIO(runtime_unseen)
{
    set_up_runtime();
    REQUIRE(cudaSetDevice(9) == cudaErrorInvalidDevice);
    TRACED(cudaMemset((void *)first, 0, 8), "cuMemsetD8_v2 memset first device/device 8");
}

static void count_callback(void *count, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)domain, (void)id, (void)data;
    ++*(int *)count;
}

static void profile_one_call(void)
{
    static int callbacks;
    CUpti_SubscriberHandle subscriber;

    OK(cuptiSubscribe(&subscriber, count_callback, &callbacks));
    OK(cuptiEnableDomain(true, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API));
    OK(cudaFree(NULL));
    REQUIRE(callbacks == 2);
}

SCENARIO(profiler_comes_first)
{
    profile_one_call();
    runtime_unseen();
}

SCENARIO(profiler_comes_later)
{
    set_up_runtime();
    TRACED(cudaMemset((void *)first, 0, 4), "cudaMemset>cuMemsetD8_v2 memset first device/device 4");
    profile_one_call();
    TRACED(cudaMemset((void *)first, 0, 8), "cuMemsetD8_v2 memset first device/device 8");
}

static void *clear_after(void *preparation)
{
    int device;

    if (preparation == cudaSetDevice)
        OK(cudaSetDevice(0));
    if (preparation == cudaGetDevice)
        OK(cudaGetDevice(&device));
    OK(cudaMemset((void *)first, 0, 1));
    return NULL;
}

SCENARIO(workers_and_their_devices)
{
    void *preparations[] = {cudaSetDevice, cudaGetDevice, NULL};

    set_up_runtime();
    for (size_t i = 0; i < sizeof preparations / sizeof *preparations; i++)
        run_in_thread(clear_after, preparations[i]);
}
