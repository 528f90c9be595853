// One kernel among innocent ones faults, and a later call returns the error.
//
// variant freed_pointer
//   environment STANDIN_FAULTING_KERNEL=store_at
//   expect error lifetime/use-after-free first=@store "then returned cudaErrorIllegalAddress"
// variant host_pointer
//   environment STANDIN_FAULTING_KERNEL=store_at
//   expect error api-misuse/device-fault first=@store "argument 1" "pageable host memory"
// variant null_pointer
//   environment STANDIN_FAULTING_KERNEL=store_at
//   expect error api-misuse/device-fault first=@store "argument 1 is null"
// variant out_of_bounds
//   environment STANDIN_FAULTING_KERNEL=store_at
//   expect error api-misuse/device-fault first=@store "past the end of the allocation"
// variant misaligned
//   environment STANDIN_FAULTING_KERNEL=store_at STANDIN_FAULT=716
//   expect error api-misuse/device-fault first=@store "aligned to only 1 byte"
// variant failed_assertion
//   environment STANDIN_FAULTING_KERNEL=expect_value STANDIN_FAULT=710
//   expect error api-misuse/device-fault first=@assert "such as assert"
// variant valid_pointer correct
//   forbid api-misuse
// variant true_assertion correct
//   forbid api-misuse
#include "testapps/runtime_helpers.cuh"

#include <cassert>
#include <sys/mman.h>

__global__ void store_at(int *output, long offset)
{
    output[offset + threadIdx.x] = VALUE;
}

__global__ void expect_value(const int *input, int value)
{
    assert(*input == value);
}

static int *input, *output;
static cudaStream_t stream;

// Before anything is freed, so that nothing takes its place.
static void set_up()
{
    cudaFuncAttributes attributes;
    load_kernels();
    CHECK(cudaFuncGetAttributes(&attributes, store_at));
    CHECK(cudaFuncGetAttributes(&attributes, expect_value));
    input = device_buffer();
    output = device_buffer();
    stream = new_stream();
    fill<<<1, COUNT, 0, stream>>>(input, 0);
    CHECK(cudaStreamSynchronize(stream));
}

template <typename Launch> static bool among_innocents(Launch launch)
{
    spin<<<1, 1, 0, stream>>>();
    for (int i = 0; i < 3; i++)
        fill<<<1, COUNT, 0, stream>>>(input, VALUE);
    launch();
    increment<<<1, COUNT, 0, stream>>>(output, input);
    return CHECK(cudaStreamSynchronize(stream)) && device_holds(output, VALUE + 1);
}

static bool store(int *target, long offset = 0)
{
    return among_innocents([=] {
        store_at<<<1, COUNT, 0, stream>>>(target, offset); // @store
    });
}

static bool expect(int value)
{
    return among_innocents([=] {
        expect_value<<<1, 1, 0, stream>>>(input, value); // @assert
    });
}

// Small buffers share a block, which stays mapped.
static int *freed_buffer()
{
    int *buffer = device_buffer(64 << 20);
    CHECK(cudaFree(buffer));
    return buffer;
}

// Closed to the CPU too, since some systems let kernels reach whatever the CPU can.
static int *host_buffer()
{
    return static_cast<int *>(mmap(nullptr, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static int *misaligned_buffer()
{
    return reinterpret_cast<int *>(reinterpret_cast<char *>(device_buffer(2 * BYTES)) + 1);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"freed_pointer", [] { return store(freed_buffer()); }},
        {"host_pointer", [] { return store(host_buffer()); }},
        {"null_pointer", [] { return store(nullptr); }},
        {"out_of_bounds", [] { return store(device_buffer(), 1L << 37); }},
        {"misaligned", [] { return store(misaligned_buffer()); }},
        {"failed_assertion", [] { return expect(VALUE + 1); }},
        {"valid_pointer", [] { return store(device_buffer()); }},
        {"true_assertion", [] { return expect(VALUE); }},
    };
    set_up();
    return run_variant(argc, argv, variants);
}
