// Beside a shared runtime, the driver compiles a kernel from PTX. That makes the recorder start CUPTI late:
// here in the middle of a capture, while another thread is launching.
//
// flags -cudart shared -lcuda
// tags gpu-only
// variant race
//   expect error unsynchronized-kernel/stream-race @replay @download "store_value"
// variant ordered correct same-output
#include "testapps/runtime_helpers.cuh"

#include <cuda.h>
#include <thread>

static const char SOURCE[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry store_value(.param .u64 output, .param .u32 value)
{
    .reg .u32 %thread, %number;
    .reg .u64 %place;
    ld.param.u64 %place, [output];
    ld.param.u32 %number, [value];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %place, %thread, 4, %place;
    st.global.u32 [%place], %number;
    ret;
})";

static void compile_and_launch(int *output, cudaStream_t stream)
{
    CUmodule module;
    CUfunction kernel;
    int value = VALUE;
    void *arguments[] = {&output, &value};
    if (CHECK(cuModuleLoadData(&module, SOURCE)) &&
        CHECK(cuModuleGetFunction(&kernel, module, "store_value")))
        CHECK(cuLaunchKernel(kernel, 1, 1, 1, COUNT, 1, 1, 0, stream, arguments, nullptr));
}

static bool replay_and_download(bool ordered)
{
    int *output = device_buffer(), *elsewhere = device_buffer(), *host = pinned_buffer();
    cudaStream_t computing = new_stream(), copying = new_stream(), busy = new_stream();
    std::atomic<bool> is_captured{false};
    cudaGraph_t graph;
    cudaGraphExec_t executable;

    load_kernels();
    std::thread bystander([&] {
        CHECK(cudaSetDevice(0));
        for (; !is_captured; usleep(100))
            fill<<<1, COUNT, 0, busy>>>(elsewhere, 1);
    });
    CHECK(cudaStreamBeginCapture(computing, cudaStreamCaptureModeGlobal));
    compile_and_launch(output, computing);
    const bool has_graph = CHECK(cudaStreamEndCapture(computing, &graph));
    is_captured = true;
    bystander.join();
    if (!has_graph || !CHECK(cudaGraphInstantiate(&executable, graph)))
        return false;

    CHECK(cudaGraphLaunch(executable, computing)); // @replay
    if (ordered)
        CHECK(cudaStreamSynchronize(computing));
    CHECK(cudaMemcpyAsync(host, output, BYTES, cudaMemcpyDeviceToHost, copying)); // @download
    CHECK(cudaDeviceSynchronize());
    return all_equal(host, VALUE);
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"race", [] { return replay_and_download(false); }},
                        {"ordered", [] { return replay_and_download(true); }}});
}
