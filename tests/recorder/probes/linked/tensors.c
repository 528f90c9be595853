/* PyTorch's allocator, as its stand-in plays it. */
#include "tests/recorder/probes/linked/fixture.h"

#include <dlfcn.h>

enum {
    CPU,
    CUDA
};

SCENARIO(tensors)
{
    void *library = open_library("allocator.so", RTLD_LOCAL);
    size_t (*request)(size_t) = find_symbol(library, "request");
    void (*report)(CUdeviceptr, int64_t, int) = find_symbol(library, "report");

    set_up();
    *(CUstream *)find_symbol(library, "current_stream") = stream;
    REQUIRE(request(1000) == 1001);
    report(second, -512, CUDA);
    expect("tensor freed unknown second 0");
    report(first, 1024, CUDA);
    expect("tensor allocated async device first 1000 owner=1024");
    report(first + 1024, 1024, CUDA);
    expect("tensor allocated async device first+1024 0 owner=1024");
    request(4000);
    report(second, 512, CUDA);
    expect("tensor allocated async device second 0 owner=512");
    *(CUstream *)find_symbol(library, "current_stream") = NULL;
    report(second + 512, 512, CUDA);
    expect("tensor allocated async device second+512 0 owner=512");
    report((uintptr_t)pageable, 64, CPU);
    REQUIRE(*(int64_t *)find_symbol(library, "reported_bytes") == 2560 + 64);
}

/* Each tensor is followed by a call in the context that it was made in. */
SCENARIO(tensors_in_two_contexts)
{
    void (*report)(CUdeviceptr, int64_t, int) =
        find_symbol(open_library("allocator.so", RTLD_LOCAL), "report");
    CUcontext other;

    set_up();
    OK(cuCtxCreate(&other, NULL, 0, 0));
    for (int i = 0; i < 4; i++) {
        OK(cuCtxSetCurrent(i % 2 ? other : context));
        for (int j = 0; j < 2; j++) {
            report(first, 512, CUDA);
            OK(cuCtxSynchronize());
        }
    }
}
