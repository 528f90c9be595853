/* The driver's allocations, streams, events and contexts. */
#include "tests/recorder/probes/linked/fixture.h"

SCENARIO(allocations)
{
    CUdeviceptr linear, pitched, unified, table;
    void *host, *portable;
    size_t size;

    set_up();
    TRACED(cuMemAlloc(&linear, 100), "cuMemAlloc_v2 allocate device linear 100");
    OK(cuMemAllocPitch(&pitched, &size, 100, 3, 4));
    REQUIRE(size > 100);
    expect("cuMemAllocPitch_v2 allocate device pitched %zu", size * 3);
    TRACED(cuMemAllocManaged(&unified, 200, CU_MEM_ATTACH_HOST),
           "cuMemAllocManaged allocate managed unified 200 flags=2");
    TRACED(cuMemAllocHost(&host, 300), "cuMemAllocHost_v2 allocate pinned host 300");
    TRACED(cuMemHostAlloc(&portable, 400, CU_MEMHOSTALLOC_PORTABLE),
           "cuMemHostAlloc allocate pinned portable 400 flags=1");
    TRACED(cuMemHostRegister(pageable, BUFFER_SIZE, 0),
           "cuMemHostRegister_v2 allocate registered pageable 4096");
    TRACED(cuModuleGetGlobal(&table, &size, module, "table"),
           "cuModuleGetGlobal_v2 allocate global table 32 owner=module");
    TRACED(cuModuleGetGlobal(&table, NULL, module, "table"),
           "cuModuleGetGlobal_v2 allocate global table 32 owner=module");
    NAME(linear);
    NAME(pitched);
    NAME(unified);
    NAME(host);
    NAME(portable);
    NAME(table);
    TRACED(cuMemFree(linear), "cuMemFree_v2 free device linear 0");
    TRACED(cuMemFreeHost(host), "cuMemFreeHost free pinned host 0");
    TRACED(cuMemHostUnregister(pageable), "cuMemHostUnregister free registered pageable 0");
    REFUSED(cuMemFree(linear), CUDA_ERROR_INVALID_VALUE, "cuMemFree_v2 free device linear 0");
    REFUSED(cuMemAlloc(NULL, 100), CUDA_ERROR_INVALID_VALUE, "cuMemAlloc_v2 allocate device 0 100");
}

SCENARIO(streams_and_events)
{
    CUstream urgent;
    CUevent end;
    float milliseconds;

    set_up();
    TRACED(cuStreamCreateWithPriority(&urgent, CU_STREAM_NON_BLOCKING, -1),
           "cuStreamCreateWithPriority stream-create stream=urgent flags=1");
    TRACED(cuEventCreate(&end, CU_EVENT_BLOCKING_SYNC), "cuEventCreate event-create event=end flags=1");
    NAME(urgent);
    NAME(end);
    TRACED(cuEventRecord(event, stream), "cuEventRecord async event-record stream=stream event=event");
    TRACED(cuStreamWaitEvent(urgent, event, 0),
           "cuStreamWaitEvent async stream-wait stream=urgent event=event");
    TRACED(cuEventRecordWithFlags(end, urgent, 0),
           "cuEventRecordWithFlags async event-record stream=urgent event=end");
    TRACED(cuEventSynchronize(end), "cuEventSynchronize event-sync event=end");
    TRACED(cuEventQuery(end), "cuEventQuery event-query event=end");
    TRACED(cuEventElapsedTime(&milliseconds, event, end),
           "cuEventElapsedTime_v2 event-elapsed event=end object=event");
    TRACED(cuEventDestroy(end), "cuEventDestroy_v2 event-destroy event=end");
    TRACED(cuStreamDestroy(urgent), "cuStreamDestroy_v2 async stream-destroy stream=urgent");
}

SCENARIO(contexts)
{
    CUcontext other, popped;

    set_up();
    TRACED(cuCtxCreate(&other, NULL, 0, 1), "cuCtxCreate_v4 context-create object=other device=1");
    NAME(other);
    TRACED(cuCtxEnablePeerAccess(context, 0), "cuCtxEnablePeerAccess gpu=1 peer-enable object=context");
    TRACED(cuCtxDisablePeerAccess(context), "cuCtxDisablePeerAccess gpu=1 peer-disable object=context");
    TRACED(cuCtxPopCurrent(&popped), "cuCtxPopCurrent_v2 gpu=1 context-select");
    TRACED(cuCtxDestroy(other), "cuCtxDestroy_v2 context-destroy object=other");
    TRACED(cuDevicePrimaryCtxRetain(&context, 0),
           "cuDevicePrimaryCtxRetain primary-retain object=context device=0");
    TRACED(cuDevicePrimaryCtxRelease(0), "cuDevicePrimaryCtxRelease_v2 primary-release device=0");
    TRACED(cuDevicePrimaryCtxRelease(0), "cuDevicePrimaryCtxRelease_v2 primary-release device=0 flags=1");
}

/* The stand-in says "not ready" three times. */
SCENARIO(polling)
{
    int answers = 0;

    set_up();
    for (int round = 0; round < 2; round++) {
        TRACED(cuMemsetD8Async(first, 0, 1, stream),
               "cuMemsetD8Async async memset first device/device 1 stream=stream");
        for (CUresult result = CUDA_ERROR_NOT_READY; result == CUDA_ERROR_NOT_READY; answers++)
            result = cuStreamQuery(stream);
        expect("cuStreamQuery async stream-query stream=stream = %d", CUDA_ERROR_NOT_READY);
        expect("cuStreamQuery async stream-query stream=stream");
    }
    REQUIRE(answers == 8);
}
