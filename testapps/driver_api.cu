// A program with no runtime in it: every launch form fills a buffer that another stream downloads.
//
// flags -x c++ -cudart none -lcuda
// variant module_race
//   expect error unsynchronized-kernel/stream-race @plain @download "fill"
//   expect error unsynchronized-kernel/stream-race @extra @download "fill"
//   expect error unsynchronized-kernel/stream-race @extended @download "fill"
//   expect error unsynchronized-kernel/stream-race @cooperative @download "fill"
// variant module_ordered correct
// variant library_race
//   expect error unsynchronized-kernel/stream-race @plain @download "fill"
// variant library_ordered correct
#include "testapps/harness.h"
#include "testapps/kernel_image.h"

#include <cstddef>
#include <cuda.h>

struct Launch {
    CUfunction kernel;
    CUstream stream;
    void **arguments;
};

static void launch_plain(Launch launch)
{
    auto [kernel, stream, arguments] = launch;
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, COUNT, 1, 1, 0, stream, arguments, nullptr)); // @plain
}

static void launch_with_extra(Launch launch)
{
    auto [kernel, stream, arguments] = launch;
    struct Packed {
        CUdeviceptr output;
        int value;
    } packed = {*static_cast<CUdeviceptr *>(arguments[0]), *static_cast<int *>(arguments[1])};
    // A kernel's parameters have no tail padding.
    size_t size = offsetof(Packed, value) + sizeof packed.value;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, COUNT, 1, 1, 0, stream, nullptr, extra)); // @extra
}

static void launch_extended(Launch launch)
{
    const CUlaunchConfig config = {1, 1, 1, COUNT, 1, 1, 0, launch.stream, nullptr, 0};
    CHECK(cuLaunchKernelEx(&config, launch.kernel, launch.arguments, nullptr)); // @extended
}

static void launch_cooperative(Launch launch)
{
    auto [kernel, stream, arguments] = launch;
    CHECK(cuLaunchCooperativeKernel(kernel, 1, 1, 1, COUNT, 1, 1, 0, stream, arguments)); // @cooperative
}

static bool fill_and_download(CUfunction kernel, void (*launch)(Launch), bool ordered)
{
    CUstream computing, copying;
    CUevent filled;
    CUdeviceptr buffer;
    void *host = nullptr;
    CHECK(cuStreamCreate(&computing, CU_STREAM_NON_BLOCKING));
    CHECK(cuStreamCreate(&copying, CU_STREAM_NON_BLOCKING));
    CHECK(cuEventCreate(&filled, CU_EVENT_DISABLE_TIMING));
    CHECK(cuMemAlloc(&buffer, BYTES));
    if (!CHECK(cuMemAllocHost(&host, BYTES)))
        return false;

    int value = VALUE;
    void *arguments[] = {&buffer, &value};
    launch({kernel, computing, arguments});
    CHECK(cuEventRecord(filled, computing));
    if (ordered)
        CHECK(cuStreamWaitEvent(copying, filled, 0));
    CHECK(cuMemcpyDtoHAsync(host, buffer, BYTES, copying)); // @download
    CHECK(cuCtxSynchronize());
    const bool right = all_equal(static_cast<int *>(host), VALUE);

    CHECK(cuMemFreeHost(host));
    CHECK(cuMemFree(buffer));
    CHECK(cuEventDestroy(filled));
    CHECK(cuStreamDestroy(copying));
    CHECK(cuStreamDestroy(computing));
    return right;
}

static CUdevice first_device()
{
    CUdevice device = 0;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    return device;
}

static bool launch_from_module(bool ordered)
{
    const std::vector<char> image = read_kernel_image();
    CUctxCreateParams defaults = {};
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    if (!CHECK(cuCtxCreate(&context, &defaults, 0, first_device())) ||
        !CHECK(cuModuleLoadData(&module, image.data())) ||
        !CHECK(cuModuleGetFunction(&kernel, module, FILL_KERNEL)))
        return false;
    bool right = true;
    for (auto launch : {launch_plain, launch_with_extra, launch_extended, launch_cooperative})
        right &= fill_and_download(kernel, launch, ordered);
    CHECK(cuModuleUnload(module));
    CHECK(cuCtxDestroy(context));
    return right;
}

static bool launch_from_library(bool ordered)
{
    const std::vector<char> image = read_kernel_image();
    const CUdevice device = first_device();
    CUcontext context;
    CUlibrary library;
    CUkernel kernel;
    if (!CHECK(cuDevicePrimaryCtxRetain(&context, device)) || !CHECK(cuCtxSetCurrent(context)) ||
        !CHECK(cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0)) ||
        !CHECK(cuLibraryGetKernel(&kernel, library, FILL_KERNEL)))
        return false;
    const bool right = fill_and_download(reinterpret_cast<CUfunction>(kernel), launch_plain, ordered);
    CHECK(cuLibraryUnload(library));
    CHECK(cuDevicePrimaryCtxRelease(device));
    return right;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"module_race", [] { return launch_from_module(false); }},
        {"module_ordered", [] { return launch_from_module(true); }},
        {"library_race", [] { return launch_from_library(false); }},
        {"library_ordered", [] { return launch_from_library(true); }},
    };
    return run_variant(argc, argv, variants);
}
