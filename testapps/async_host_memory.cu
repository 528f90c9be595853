// Asynchronous copies whose host side is not what the program thinks, and a poll that waits for nothing.
//
// flags -lcuda
// variant pageable
//   expect warning unpinned-async/pageable-copy @upload
// variant pageable_then_synchronize correct
//   expect note unpinned-async/pageable-copy @upload
// variant partly_registered
//   expect[gpu] error api-misuse/failed-call @upload
//   expect[stand-in] warning+ unpinned-async/partly-pinned-copy @upload
//   or error api-misuse/failed-call @upload
// variant starts_before_registered
//   expect warning unpinned-async/partly-pinned-copy @upload
// variant unregistered
//   expect warning unpinned-async/unregistered-copy @upload
// variant device_pointer_as_host
//   expect warning+ api-misuse/copy-direction @download
// variant poll_unrecorded_event
//   expect note unsynchronized-kernel/unrecorded-event @poll
// variant poll_recorded_event correct
//   forbid unsynchronized-kernel
// variant registered correct
//   forbid unpinned-async
// variant pinned_in_other_context correct
//   forbid unpinned-async
//   forbid wrong-device
#include "testapps/runtime_helpers.cuh"

#include <cuda.h>
#include <unistd.h>

// Registration works on whole pages, so half of a batch must be whole pages too.
static const size_t page_bytes = sysconf(_SC_PAGESIZE);
static const size_t batch_bytes = 4 * page_bytes;

static int *pageable_batch()
{
    int *batch = static_cast<int *>(std::aligned_alloc(page_bytes, batch_bytes));
    std::fill_n(batch, batch_bytes / sizeof(int), VALUE);
    return batch;
}

// A copy that starts in the registered range and runs past it fails; one that starts before it succeeds.
static int *registered_batch(size_t registered_bytes, size_t skipped_bytes = 0)
{
    int *batch = pageable_batch();
    CHECK(cudaHostRegister(batch + skipped_bytes / sizeof(int), registered_bytes, cudaHostRegisterDefault));
    return batch;
}

static int *unregistered_batch()
{
    int *batch = registered_batch(batch_bytes);
    CHECK(cudaHostUnregister(batch));
    return batch;
}

static int *batch_pinned_in_other_context()
{
    CUdevice device;
    CUcontext other;
    CUctxCreateParams defaults = {};
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuCtxCreate(&other, &defaults, 0, device));
    int *batch = pinned_buffer(VALUE, batch_bytes);
    CHECK(cuCtxPopCurrent(&other));
    return batch;
}

static bool process(const int *batch, bool synchronize_upload = false)
{
    use_device(0);
    int *input = device_buffer(batch_bytes);
    int *output = device_buffer();
    cudaStream_t stream = new_stream();
    CHECK(cudaMemcpyAsync(input, batch, batch_bytes, cudaMemcpyHostToDevice, stream)); // @upload
    if (synchronize_upload)
        CHECK(cudaStreamSynchronize(stream));
    increment<<<1, COUNT, 0, stream>>>(output, input);
    return device_holds(output, VALUE + 1);
}

static bool device_pointer_as_host()
{
    use_device(0);
    int *result = device_buffer();
    int *not_host = device_buffer();
    cudaStream_t stream = new_stream();
    fill<<<1, COUNT, 0, stream>>>(result, VALUE);
    CHECK(cudaMemcpyAsync(not_host, result, BYTES, cudaMemcpyDeviceToHost, stream)); // @download
    return device_holds(not_host, VALUE);
}

static bool poll_for_download(bool record)
{
    use_device(0);
    int *result = device_buffer();
    int *host = pinned_buffer();
    cudaStream_t stream = new_stream();
    cudaEvent_t downloaded = new_event();
    spin<<<1, 1, 0, stream>>>();
    fill<<<1, COUNT, 0, stream>>>(result, VALUE);
    CHECK(cudaMemcpyAsync(host, result, BYTES, cudaMemcpyDeviceToHost, stream));
    if (record)
        CHECK(cudaEventRecord(downloaded, stream));
    while (cudaEventQuery(downloaded) == cudaErrorNotReady) // @poll
        usleep(2000);
    const bool arrived = all_equal(host, VALUE);
    CHECK(cudaStreamSynchronize(stream));
    return arrived;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"pageable", [] { return process(pageable_batch()); }},
        {"pageable_then_synchronize", [] { return process(pageable_batch(), true); }},
        {"partly_registered", [] { return process(registered_batch(batch_bytes / 2)); }},
        {"starts_before_registered", [] { return process(registered_batch(page_bytes, page_bytes)); }},
        {"unregistered", [] { return process(unregistered_batch()); }},
        {"device_pointer_as_host", device_pointer_as_host},
        {"poll_unrecorded_event", [] { return poll_for_download(false); }},
        {"poll_recorded_event", [] { return poll_for_download(true); }},
        {"registered", [] { return process(registered_batch(batch_bytes)); }},
        {"pinned_in_other_context", [] { return process(batch_pinned_in_other_context()); }},
    };
    return run_variant(argc, argv, variants);
}
