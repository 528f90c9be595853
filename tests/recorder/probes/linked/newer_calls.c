/* Batches, and entry points from after CUDA 13.0, called through their exported symbols. */
#include "tests/recorder/probes/linked/fixture.h"
#include "tests/standin/future.h"
#include "trace/calls.h"

SCENARIO(batches)
{
    set_up();

    CUdeviceptr targets[] = {first, first + 8, first + 16}, sources[] = {second, second, second};
    CUmemcpyAttributes attributes[] = {{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM},
                                       {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL},
                                       {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_ANY}};
    const char *copy =
        "%s async copy first%s unstated/device <- second unstated/device 8 stream=stream flags=%d";

    OK(cuMemcpyBatchAsync(targets, sources, (size_t[]){8, 8, 8}, 3, attributes, (size_t[]){0, 2}, 2, stream));
    expect(copy, "cuMemcpyBatchAsync_v2", "", TRACE_COPY_BEGINS_BATCH);
    expect(copy, "cuMemcpyBatchAsync_v2", "+8", TRACE_COPY_CONTINUES_BATCH);
    expect(copy, "cuMemcpyBatchAsync_v2", "+16", TRACE_COPY_CONTINUES_BATCH | TRACE_COPY_READS_IN_CALL);
    TRACED(cuMemcpyWithAttributesAsync(first, second, 8, &attributes[2], stream), copy,
           "cuMemcpyWithAttributesAsync", "", TRACE_COPY_BEGINS_BATCH | TRACE_COPY_READS_ANY_TIME);
}

static void tell(void *is_done)
{
    __atomic_store_n((int *)is_done, 1, __ATOMIC_RELEASE);
}

SCENARIO(hands_over_by_a_newer_host_function)
{
    CUstream other;
    int is_done = 0;

    set_up();
    OK(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    OK(cuMemsetD8Async(first, 0, 1, stream));
    OK(cuLaunchHostFunc_v2(stream, tell, &is_done, 1));
    while (!__atomic_load_n(&is_done, __ATOMIC_ACQUIRE))
        continue;
    OK(cuMemsetD8Async(first, 0, 1, other));
    OK(cuCtxSynchronize());
}
