// What belongs to one context: its functions, and the flag that makes copies and memsets wait.
//
// flags -lcuda
// variant function_at_home correct
// variant function_in_other_context
//   expect error wrong-device/context-mismatch first=@launch contexts=2
// variant memset_waits_by_flag correct gpu-only
#include "testapps/two_streams.cuh"

#include <cuda.h>

// Two plug-ins each make a context, which also makes it current. The second may forget to pop its own.
template <bool pops> static bool launch_after_plugins()
{
    int *output = zeroed_buffer(), value = VALUE;
    void *arguments[] = {&output, &value};
    cudaKernel_t kernel = nullptr;
    CUfunction function = nullptr;
    CUcontext plugin = nullptr;
    CUstream stream = nullptr;
    CHECK(cudaGetKernel(&kernel, fill));
    CHECK(cuKernelGetFunction(&function, kernel));
    for (bool pop : {true, pops}) {
        CHECK(cuCtxCreate(&plugin, nullptr, 0, 0));
        if (pop)
            CHECK(cuCtxPopCurrent(&plugin));
    }
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuLaunchKernel(function, 1, 1, 1, COUNT, 1, 1, 0, stream, arguments, nullptr)); // @launch
    if (!pops)
        CHECK(cuCtxPopCurrent(&plugin));
    return device_holds(output, VALUE);
}

static bool memset_waits_by_flag()
{
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SYNC_MEMOPS));
    const TwoStreams scene;
    spin<<<1, 1>>>();
    CHECK(cudaMemset(scene.input, 0xff, BYTES));
    scene.consume();
    return scene.consumed(-1);
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"function_at_home", launch_after_plugins<true>},
                        {"function_in_other_context", launch_after_plugins<false>},
                        {"memset_waits_by_flag", memset_waits_by_flag}});
}
