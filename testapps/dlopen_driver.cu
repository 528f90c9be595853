// A program that links no CUDA library and finds the driver's functions while it runs.
// It launches on stream 0 and downloads on another stream.
//
// flags -x c++ -cudart none -ldl
// variant dlsym_race
//   expect error unsynchronized-kernel/stream-race @launch @download "fill"
// variant dlsym_ordered correct
// variant proc_address_race
//   expect error unsynchronized-kernel/stream-race @launch @download "fill"
// variant proc_address_ordered correct
// variant proc_address_per_thread_race
//   expect error unsynchronized-kernel/stream-race @launch @download "fill"
#include "testapps/harness.h"
#include "testapps/kernel_image.h"

#include <cuda.h>
#include <dlfcn.h>

enum Door {
    DLSYM,
    PROC_ADDRESS,
    PROC_ADDRESS_PER_THREAD
};

static void *find_function(Door door, const char *base_name, const char *exported_name)
{
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    void *function = nullptr;
    if (driver && door == DLSYM) {
        function = dlsym(driver, exported_name);
    } else if (driver) {
        auto resolve = reinterpret_cast<decltype(&cuGetProcAddress)>(dlsym(driver, "cuGetProcAddress_v2"));
        const cuuint64_t flags = door == PROC_ADDRESS ? CU_GET_PROC_ADDRESS_LEGACY_STREAM
                                                      : CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
        if (resolve)
            CHECK(resolve(base_name, &function, CUDA_VERSION, flags, nullptr));
    }
    if (!function) {
        std::fprintf(stderr, "no driver, or no %s in it\n", base_name);
        std::exit(1);
    }
    return function;
}

// cuda.h renames functions to their versioned symbols: dlsym wants that name, cuGetProcAddress the plain one.
#define QUOTE(name)  #name
#define DRIVER(name) reinterpret_cast<decltype(&name)>(find_function(door, #name, QUOTE(name)))

static bool launch_and_download(Door door, unsigned stream_flags)
{
    const std::vector<char> image = read_kernel_image();
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUstream stream;
    CUdeviceptr buffer;
    void *host;
    if (!CHECK(DRIVER(cuInit)(0)) || !CHECK(DRIVER(cuDeviceGet)(&device, 0)) ||
        !CHECK(DRIVER(cuDevicePrimaryCtxRetain)(&context, device)) ||
        !CHECK(DRIVER(cuCtxSetCurrent)(context)) || !CHECK(DRIVER(cuModuleLoadData)(&module, image.data())) ||
        !CHECK(DRIVER(cuModuleGetFunction)(&kernel, module, FILL_KERNEL)) ||
        !CHECK(DRIVER(cuStreamCreate)(&stream, stream_flags)) || !CHECK(DRIVER(cuMemAlloc)(&buffer, BYTES)) ||
        !CHECK(DRIVER(cuMemHostAlloc)(&host, BYTES, 0)))
        return false;

    int value = VALUE;
    void *arguments[] = {&buffer, &value};
    CHECK(DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, COUNT, 1, 1, 0, nullptr, arguments, nullptr)); // @launch

    CHECK(DRIVER(cuMemcpyDtoHAsync)(host, buffer, BYTES, stream)); // @download
    CHECK(DRIVER(cuStreamSynchronize)(stream));
    CHECK(DRIVER(cuStreamSynchronize)(nullptr));
    return all_equal(static_cast<int *>(host), VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"dlsym_race", [] { return launch_and_download(DLSYM, CU_STREAM_NON_BLOCKING); }},
        {"dlsym_ordered", [] { return launch_and_download(DLSYM, CU_STREAM_DEFAULT); }},
        {"proc_address_race", [] { return launch_and_download(PROC_ADDRESS, CU_STREAM_NON_BLOCKING); }},
        {"proc_address_ordered", [] { return launch_and_download(PROC_ADDRESS, CU_STREAM_DEFAULT); }},
        {"proc_address_per_thread_race",
         [] { return launch_and_download(PROC_ADDRESS_PER_THREAD, CU_STREAM_DEFAULT); }},
    };
    return run_variant(argc, argv, variants);
}
