// Pinned buffers that are uploaded again and again, and whose guards the recorder therefore makes cheaper.
// They must keep their bytes, take input from the system, and still be guarded.
//
// environment CUDATRACE_GUARDS=copies
// variant only_uploaded correct
// variant refilled_between_uploads correct
// variant refilled_in_flight_at_last
//   expect error host-access/host-write @refill @upload
#include "testapps/runtime_helpers.cuh"

#include <sys/syscall.h>

constexpr int ROUNDS = 8;
constexpr size_t BATCH_BYTES = 1 << 17;

struct Batch {
    int *host = pinned_buffer(VALUE, BATCH_BYTES), *device = device_buffer(BATCH_BYTES);
    cudaStream_t stream = new_stream();

    void upload() const
    {
        CHECK(cudaMemcpyAsync(device, host, BATCH_BYTES, cudaMemcpyHostToDevice, stream)); // @upload
    }

    void upload_and_wait() const
    {
        upload();
        CHECK(cudaStreamSynchronize(stream));
    }

    bool device_holds(int value) const
    {
        int copy[COUNT] = {};
        return CHECK(cudaMemcpy(copy, device, BYTES, cudaMemcpyDeviceToHost)) && all_equal(copy, value);
    }
};

static bool only_uploaded()
{
    Batch batch;
    for (int round = 0; round < ROUNDS; round++)
        batch.upload_and_wait();
    int *last_word = batch.host + BATCH_BYTES / sizeof(int) - 1;
    // Dies if it cannot, since on the stand-in driver no result is checked.
    if (syscall(SYS_getrandom, last_word, sizeof *last_word, 0) != sizeof *last_word)
        std::abort();
    return all_equal(batch.host, VALUE) && batch.device_holds(VALUE);
}

static bool refilled_between_uploads()
{
    Batch batch;
    bool correct = true;
    for (int round = 0; round < ROUNDS; round++) {
        std::fill_n(batch.host, COUNT, round);
        batch.upload_and_wait();
        correct &= batch.device_holds(round);
    }
    return correct;
}

static bool refilled_in_flight_at_last()
{
    Batch batch;
    load_kernels();
    for (int round = 0; round < ROUNDS; round++)
        batch.upload_and_wait();
    spin<<<1, 1, 0, batch.stream>>>();
    batch.upload();
    batch.host[0] = 0; // @refill
    CHECK(cudaStreamSynchronize(batch.stream));
    return batch.device_holds(VALUE);
}

int main(int argc, char **argv)
{
    die_if_stuck();
    return run_variant(argc, argv,
                       {{"only_uploaded", only_uploaded},
                        {"refilled_between_uploads", refilled_between_uploads},
                        {"refilled_in_flight_at_last", refilled_in_flight_at_last}});
}
