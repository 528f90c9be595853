// Calls that fail for a reason that their status leaves out, and failures that correct programs expect.
//
// variant bad_launch_configuration
//   expect error api-misuse/failed-call @launch "block"
// variant bad_pitch
//   expect error api-misuse/failed-call @copy_rows "pitch"
// variant bad_device
//   expect error api-misuse/failed-call @select "device"
// variant bad_direction
//   expect error api-misuse/copy-direction @download
// variant too_long_copy
//   expect error api-misuse/failed-call @upload
// variant memset_of_host_memory
//   expect error api-misuse/failed-call @clear
// variant right_arguments correct
//   forbid api-misuse
// variant expected_answers correct
//   expect note api-misuse/expected-failure @too_much
#include "testapps/runtime_helpers.cuh"

// Small allocations share a 2 MiB block, where running past the end might go unnoticed.
constexpr size_t BLOCK_BYTES = 2 << 20;

static bool launch(int threads)
{
    int *buffer = device_buffer();
    fill<<<1, threads>>>(buffer, VALUE); // @launch
    return CHECK(cudaGetLastError()) && device_holds(buffer, VALUE);
}

static bool copy_rows(size_t target_pitch)
{
    const size_t width = BYTES / 2;
    int *buffer = device_buffer(), *host = pinned_buffer(VALUE);
    CHECK(cudaMemcpy2D(buffer, target_pitch, host, width, width, 2, cudaMemcpyHostToDevice)); // @copy_rows
    return device_holds(buffer, VALUE);
}

static bool select_device(int device)
{
    return CHECK(cudaSetDevice(device)); // @select
}

static bool download(cudaMemcpyKind direction)
{
    int host[COUNT] = {};
    int *buffer = device_buffer();
    fill<<<1, COUNT>>>(buffer, VALUE);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(host, buffer, BYTES, direction)); // @download
    return all_equal(host, VALUE);
}

static bool upload(size_t bytes)
{
    int *host = pinned_buffer(VALUE, bytes);
    int *buffer = device_buffer(BLOCK_BYTES);
    CHECK(cudaMemcpy(buffer, host, bytes, cudaMemcpyHostToDevice)); // @upload
    return device_holds(buffer, VALUE);
}

static bool clear(int *buffer)
{
    return CHECK(cudaMemset(buffer, 0, BYTES)); // @clear
}

static bool right_arguments()
{
    return select_device(last_device()) && launch(COUNT) && copy_rows(BYTES / 2) &&
           download(cudaMemcpyDeviceToHost) && upload(BLOCK_BYTES) && clear(device_buffer());
}

static bool expected_answers()
{
    use_device(0);
    void *huge = nullptr;
    const cudaError_t allocation = cudaMalloc(&huge, size_t{1} << 42); // @too_much
    cudaGetLastError();

    int on_stack = 0;
    cudaPointerAttributes attributes;
    CHECK(cudaPointerGetAttributes(&attributes, &on_stack));

    cudaStream_t stream = new_stream();
    spin<<<1, 1, 0, stream>>>();
    const cudaError_t progress = cudaStreamQuery(stream);
    CHECK(cudaStreamSynchronize(stream));
    return allocation == cudaErrorMemoryAllocation && attributes.type == cudaMemoryTypeUnregistered &&
           (progress == cudaErrorNotReady || progress == cudaSuccess);
}

int main(int argc, char **argv)
{
    static int host_array[COUNT];
    const std::initializer_list<Variant> variants = {
        {"bad_launch_configuration", [] { return launch(2048); }},
        {"bad_pitch", [] { return copy_rows(BYTES / 4); }},
        {"bad_device", [] { return select_device(last_device() + 1); }},
        {"bad_direction", [] { return download(cudaMemcpyHostToDevice); }},
        {"too_long_copy", [] { return upload(2 * BLOCK_BYTES); }},
        {"memset_of_host_memory", [] { return clear(host_array); }},
        {"right_arguments", right_arguments},
        {"expected_answers", expected_answers},
    };
    return run_variant(argc, argv, variants);
}
