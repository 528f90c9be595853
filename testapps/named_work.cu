// A loader thread fills a buffer that the main thread downloads. The threads, the streams and the steps
// have names, which the report repeats.
//
// variant pthread_names
//   expect error cross-thread/stream-race @produce @download "loader" "trainer"
// variant nvtx_names
//   expect error cross-thread/stream-race @produce @download "loader" "trainer" "feed" "drain"
//   expect error cross-thread/stream-race "epoch 7" "step 3" "prefetch"
// variant synchronized correct
#include "testapps/runtime_helpers.cuh"

#include <future>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <nvtx3/nvtx3.hpp>
#include <pthread.h>
#include <thread>

struct Pipeline {
    static constexpr const char *name = "pipeline";
};

struct Prefetch {
    static constexpr const char *message = "prefetch";
};

static void load(int *buffer, cudaStream_t stream, bool synchronizes)
{
    CHECK(cudaSetDevice(0));
    nvtx3::scoped_range_in<Pipeline> range{nvtx3::registered_string_in<Pipeline>::get<Prefetch>()};
    spin<<<1, 1, 0, stream>>>();
    fill<<<1, COUNT, 0, stream>>>(buffer, VALUE); // @produce
    if (synchronizes)
        CHECK(cudaStreamSynchronize(stream));
}

static bool train(bool names_by_nvtx, bool synchronizes = false)
{
    if (names_by_nvtx)
        nvtxNameOsThreadA(gettid(), "trainer");
    else
        CHECK(pthread_setname_np(pthread_self(), "trainer"));
    use_device(0);
    int *buffer = device_buffer(), *host = pinned_buffer();
    cudaStream_t feeding = new_stream(), draining = new_stream();
    if (names_by_nvtx) {
        nvtxNameCudaStreamA(feeding, "feed");
        nvtxNameCudaStreamW(draining, L"drain");
    }

    std::promise<void> named;
    std::thread loader([&, turn = named.get_future()] {
        turn.wait();
        if (names_by_nvtx)
            nvtxNameOsThreadA(gettid(), "loader");
        load(buffer, feeding, synchronizes);
    });
    if (!names_by_nvtx)
        CHECK(pthread_setname_np(loader.native_handle(), "loader"));
    named.set_value();
    loader.join();

    nvtx3::unique_range epoch{"epoch 7"};
    nvtxRangePushA("step 3");
    CHECK(cudaMemcpyAsync(host, buffer, BYTES, cudaMemcpyDeviceToHost, draining)); // @download
    nvtxRangePop();
    CHECK(cudaDeviceSynchronize());
    return all_equal(host, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"pthread_names", [] { return train(false); }},
        {"nvtx_names", [] { return train(true); }},
        {"synchronized", [] { return train(true, true); }},
    };
    return run_variant(argc, argv, variants);
}
