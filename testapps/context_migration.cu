// A pointer, a stream and an event made in one context, used by a worker that has another context or none.
// On the real driver, a memset that names its stream needs no current context.
//
// flags -lcuda
// variant pointer_in_other_context
//   expect note wrong-device/context-mismatch @use_pointer contexts=2
// variant stream_in_other_context
//   expect note wrong-device/context-mismatch @launch contexts=2
// variant event_in_other_context
//   expect error wrong-device/context-mismatch @record contexts=2
// variant pointer_without_context
//   expect error cross-thread/no-context @use_pointer
// variant stream_without_context correct
//   allow[stand-in] error cross-thread/no-context @use_stream
// variant event_without_context
//   expect error cross-thread/no-context @record
// variant destroyed_context
//   expect error lifetime/use-after-destroy @clear @destroy
// variant pushed_and_popped correct
//   forbid wrong-device
#include "testapps/runtime_helpers.cuh"

#include <cuda.h>
#include <thread>

struct Job {
    CUcontext context;
    CUdeviceptr buffer;
    CUstream stream;
    CUevent event;
};

static void enter_new_context()
{
    CUdevice device;
    CUcontext context;
    CUctxCreateParams defaults = {};
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuCtxCreate(&context, &defaults, 0, device));
}

static void use_pointer(const Job &job)
{
    if (CHECK(cuMemsetD32(job.buffer, VALUE, COUNT))) // @use_pointer
        CHECK(cuStreamSynchronize(nullptr));
}

static void use_stream(const Job &job)
{
    CHECK(cuMemsetD32Async(job.buffer, VALUE, COUNT, job.stream)); // @use_stream
}

static void launch_on_stream(const Job &job)
{
    fill<<<1, COUNT, 0, job.stream>>>(reinterpret_cast<int *>(job.buffer), VALUE); // @launch
    CHECK(cudaGetLastError());
}

// The default stream belongs to whichever context is current.
static void use_event(const Job &job)
{
    CHECK(cuEventRecord(job.event, nullptr)); // @record
}

static void clear_after_destroy(const Job &job)
{
    CUcontext current;
    CHECK(cuCtxGetCurrent(&current));
    std::thread([&] {
        CHECK(cuCtxDestroy(current)); // @destroy
    }).join();
    CHECK(cudaMemset(reinterpret_cast<void *>(job.buffer), 0, BYTES)); // @clear
}

static void migrate_and_use_all(const Job &job)
{
    CUcontext popped;
    CHECK(cuCtxPushCurrent(job.context));
    use_pointer(job);
    use_stream(job);
    launch_on_stream(job);
    use_event(job);
    CHECK(cuEventSynchronize(job.event));
    CHECK(cuCtxPopCurrent(&popped));
}

enum WorkerContext {
    NO_CONTEXT,
    OTHER_CONTEXT
};

static bool run_worker(WorkerContext worker_context, void (*work)(const Job &))
{
    Job job;
    CHECK(cuInit(0));
    use_device(0);
    CHECK(cuCtxGetCurrent(&job.context));
    CHECK(cuMemAlloc(&job.buffer, BYTES));
    CHECK(cuStreamCreate(&job.stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuEventCreate(&job.event, CU_EVENT_DISABLE_TIMING));
    std::thread([&] {
        if (worker_context == OTHER_CONTEXT)
            enter_new_context();
        work(job);
    }).join();
    return device_holds(reinterpret_cast<int *>(job.buffer), VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"pointer_in_other_context", [] { return run_worker(OTHER_CONTEXT, use_pointer); }},
        {"stream_in_other_context", [] { return run_worker(OTHER_CONTEXT, launch_on_stream); }},
        {"event_in_other_context", [] { return run_worker(OTHER_CONTEXT, use_event); }},
        {"pointer_without_context", [] { return run_worker(NO_CONTEXT, use_pointer); }},
        {"stream_without_context", [] { return run_worker(NO_CONTEXT, use_stream); }},
        {"event_without_context", [] { return run_worker(NO_CONTEXT, use_event); }},
        {"destroyed_context", [] { return run_worker(OTHER_CONTEXT, clear_after_destroy); }},
        {"pushed_and_popped", [] { return run_worker(OTHER_CONTEXT, migrate_and_use_all); }},
    };
    return run_variant(argc, argv, variants);
}
