// The copies of one batch run in any order, and may be told to read their sources ahead of the stream.
//
// tags gpu-only
// variant independent correct
// variant chained
//   expect error unsynchronized-kernel/stream-race @batch "one batch"
// variant source_from_stream correct
// variant source_from_stream_read_early
//   expect error unsynchronized-kernel/stream-race @batch @download "ahead of"
// variant source_on_the_stack correct
// variant source_reused_after_the_call correct
#include "testapps/two_streams.cuh"

#include <vector>

static void copy_batch(std::vector<int *> targets, std::vector<int *> sources, cudaMemcpySrcAccessOrder order,
                       cudaStream_t stream)
{
#if CUDART_VERSION >= 13000
    const std::vector<size_t> sizes(targets.size(), BYTES);
    const cudaMemcpyAttributes attributes = {order};
    int **to = targets.data(), **from = sources.data();
    CHECK(cudaMemcpyBatchAsync(to, from, sizes.data(), sizes.size(), attributes, stream)); // @batch
#else
    skip("needs CUDA 13");
#endif
}

template <bool chained> static bool two_copies()
{
    const TwoStreams scene;
    int *middle = zeroed_buffer();
    scene.produce();
    copy_batch({middle, scene.output}, {scene.input, chained ? middle : scene.input},
               cudaMemcpySrcAccessOrderStream, scene.producing);
    return device_holds(scene.output, VALUE);
}

template <cudaMemcpySrcAccessOrder order> static bool source_from_stream()
{
    const TwoStreams scene;
    int *host = pinned_buffer();
    scene.produce();
    CHECK(cudaMemcpyAsync(host, scene.input, BYTES, cudaMemcpyDeviceToHost, scene.producing)); // @download
    copy_batch({scene.output}, {host}, order, scene.producing);
    return device_holds(scene.output, VALUE);
}

static bool source_on_the_stack()
{
    const TwoStreams scene;
    int values[COUNT];
    std::fill_n(values, COUNT, VALUE);
    copy_batch({scene.input}, {values}, cudaMemcpySrcAccessOrderDuringApiCall, scene.consuming);
    scene.consume();
    return scene.consumed();
}

static bool source_reused_after_the_call()
{
    const TwoStreams scene;
    int *host = pinned_buffer(VALUE), *zeros = zeroed_buffer();
    spin<<<1, 1, 0, scene.consuming>>>();
    copy_batch({scene.input}, {host}, cudaMemcpySrcAccessOrderDuringApiCall, scene.consuming);
    CHECK(cudaMemcpyAsync(host, zeros, BYTES, cudaMemcpyDeviceToHost, scene.producing));
    scene.consume();
    return scene.consumed();
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"independent", two_copies<false>},
                        {"chained", two_copies<true>},
                        {"source_from_stream", source_from_stream<cudaMemcpySrcAccessOrderStream>},
                        {"source_from_stream_read_early", source_from_stream<cudaMemcpySrcAccessOrderAny>},
                        {"source_on_the_stack", source_on_the_stack},
                        {"source_reused_after_the_call", source_reused_after_the_call}});
}
