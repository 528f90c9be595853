// Memory, streams and events used after their end. A dead handle can crash the real driver, so those
// variants run on the stand-in only.
//
// variant use_after_free
//   expect error lifetime/use-after-free @use
// variant double_free
//   expect error lifetime/double-free @second_free
// variant use_after_reset
//   expect error lifetime/use-after-reset @use
// variant destroyed_stream stand-in-only
//   expect error lifetime/use-after-destroy @dead_stream
// variant destroyed_event stand-in-only
//   expect error lifetime/use-after-destroy @dead_event
// variant recreated correct
//   forbid lifetime
#include "testapps/runtime_helpers.cuh"

static bool clear(int *buffer)
{
    return CHECK(cudaMemset(buffer, 0, BYTES)); // @use
}

static int *freed_buffer()
{
    int *buffer = device_buffer();
    CHECK(cudaFree(buffer));
    return buffer;
}

static bool double_free()
{
    int *buffer = freed_buffer();
    return CHECK(cudaFree(buffer)); // @second_free
}

static bool use_after_reset()
{
    int *buffer = device_buffer();
    CHECK(cudaDeviceReset());
    return clear(buffer);
}

static bool destroyed_stream()
{
    int *buffer = device_buffer();
    cudaStream_t stream = new_stream();
    CHECK(cudaStreamDestroy(stream));
    return CHECK(cudaMemsetAsync(buffer, 0, BYTES, stream)); // @dead_stream
}

static bool destroyed_event()
{
    cudaEvent_t event = new_event();
    CHECK(cudaEventDestroy(event));
    return CHECK(cudaEventRecord(event)); // @dead_event
}

static bool use_fresh_resources()
{
    int *buffer = device_buffer();
    int *managed = nullptr;
    if (!CHECK(cudaMallocManaged(&managed, BYTES)))
        return false;
    cudaStream_t stream = new_stream();
    cudaEvent_t done = new_event();
    fill<<<1, COUNT, 0, stream>>>(buffer, VALUE);
    increment<<<1, COUNT, 0, stream>>>(managed, buffer);
    CHECK(cudaEventRecord(done, stream));
    CHECK(cudaEventSynchronize(done));
    const bool right = all_equal(managed, VALUE + 1);
    CHECK(cudaEventDestroy(done));
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(managed));
    CHECK(cudaFree(buffer));
    return right;
}

// Addresses and handles come back at once, and each time they are new objects.
static bool recreated()
{
    bool right = use_fresh_resources();
    right &= use_fresh_resources();
    CHECK(cudaDeviceReset());
    return use_fresh_resources() && right;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"use_after_free", [] { return clear(freed_buffer()); }},
        {"double_free", double_free},
        {"use_after_reset", use_after_reset},
        {"destroyed_stream", destroyed_stream},
        {"destroyed_event", destroyed_event},
        {"recreated", recreated},
    };
    return run_variant(argc, argv, variants);
}
