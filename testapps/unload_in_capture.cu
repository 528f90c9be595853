// One thread unloads device code that has run while another captures a graph, as JAX does when it autotunes.
// CUDA allows that during a thread-local capture, so the capture must stay valid in every mode.
//
// flags -x c++ -cudart none -lcuda
// tags correct same-output gpu-only
// variant module
// variant library
#include "testapps/harness.h"
#include "testapps/kernel_image.h"

#include <cuda.h>
#include <thread>

struct Code {
    CUmodule module = nullptr;
    CUlibrary library = nullptr;
    CUfunction fill = nullptr;

    explicit Code(bool is_library)
    {
        const std::vector<char> image = read_kernel_image();
        if (is_library) {
            CHECK(cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
            CHECK(cuLibraryGetModule(&module, library));
        } else {
            CHECK(cuModuleLoadData(&module, image.data()));
        }
        CHECK(cuModuleGetFunction(&fill, module, FILL_KERNEL));
    }

    void launch(CUdeviceptr buffer, int value, CUstream stream) const
    {
        void *arguments[] = {&buffer, &value};
        CHECK(cuLaunchKernel(fill, 1, 1, 1, COUNT, 1, 1, 0, stream, arguments, nullptr));
    }

    void unload() const
    {
        CHECK(library ? cuLibraryUnload(library) : cuModuleUnload(module));
    }
};

static bool unload_during_capture(bool is_library)
{
    CUcontext context;
    CUstream stream;
    CUdeviceptr buffer;
    if (!CHECK(cuInit(0)) || !CHECK(cuDevicePrimaryCtxRetain(&context, 0)) ||
        !CHECK(cuCtxSetCurrent(context)) || !CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING)) ||
        !CHECK(cuMemAlloc(&buffer, BYTES)))
        return false;

    const Code rejected(is_library), chosen(is_library);
    rejected.launch(buffer, 1, stream);
    chosen.launch(buffer, 2, stream);
    CHECK(cuStreamSynchronize(stream));

    CUgraph graph;
    CUgraphExec executable;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    std::thread([&] {
        CHECK(cuCtxSetCurrent(context));
        rejected.unload();
    }).join();
    chosen.launch(buffer, VALUE, stream);
    if (!CHECK(cuStreamEndCapture(stream, &graph)) || !CHECK(cuGraphInstantiate(&executable, graph, 0)))
        return false;

    int host[COUNT] = {};
    CHECK(cuGraphLaunch(executable, stream));
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuMemcpyDtoH(host, buffer, BYTES));
    CHECK(cuGraphExecDestroy(executable));
    CHECK(cuGraphDestroy(graph));
    chosen.unload();
    return all_equal(host, VALUE);
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"module", [] { return unload_during_capture(false); }},
                        {"library", [] { return unload_during_capture(true); }}});
}
