/*
 * The births and deaths of PyTorch's tensors. Its CUDA allocator reports each block to the profiler, whether
 * or not one runs, and that call goes through the dynamic linker. These C++ names are the same from 2.4 on.
 */
#include "preload/cuda/capture.h"
#include "preload/library/hook.h"
#include "preload/util/routine.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <cuda.h>
#include <errno.h>

#define REPORT_MEMORY_USAGE _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
#define REPORT_REFUSAL      _ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE
#define CURRENT_STREAM      _ZN3c104cuda20getCurrentCUDAStreamEa
#define HANDLE_OF_STREAM    _ZNK3c104cuda10CUDAStream6streamEv
/* The allocator's roundup_power2_divisions(size), in its older class and its newer one. */
#define OLDER_ROUNDING _ZN3c104cuda20CUDACachingAllocator19CUDAAllocatorConfig24roundup_power2_divisionsEm
#define NEWER_ROUNDING _ZN3c1016CachingAllocator26AcceleratorAllocatorConfig24roundup_power2_divisionsEm

/* One more step, so that the names above are expanded. */
#define TORCH_HOOK(...)       LIBRARY_HOOK(__VA_ARGS__)
#define TORCH_TARGET(name)    LIBRARY_TARGET(name)
#define TORCH_TARGET_FOR(...) LIBRARY_TARGET_FOR(__VA_ARGS__)
#define TORCH_SIBLING(...)    LIBRARY_SIBLING_OF(__VA_ARGS__)

enum {
    DEVICE_TYPE_CUDA = 1
};

struct torch_device {
    int8_t type, index;
};

struct torch_stream {
    struct torch_device device;
    int64_t id;
};

/* Both only read what the allocator has just read itself. */
// NOLINTBEGIN(bugprone-reserved-identifier)
struct torch_stream CURRENT_STREAM(int8_t device);
void *HANDLE_OF_STREAM(const struct torch_stream *stream);
// NOLINTEND(bugprone-reserved-identifier)

typedef void reporter(void *block, int64_t change, size_t allocated, size_t reserved,
                      struct torch_device device);

/* The place in the allocator from which the thread last heard of a birth, or of a death. */
struct origin {
    const void *caller; /* NULL unless the rest is good */
    reporter *real;
    uint16_t api;
};

static THREAD_LOCAL struct {
    uint64_t routine_epoch; /* in which the origins are good */
    struct origin of_deaths, of_births;
    __typeof__(CURRENT_STREAM) *current_stream;
    /* An id stands for one handle for good. */
    struct torch_stream stream;
    const void *handle;
    size_t requested; /* by the allocation in progress; below 512 bytes the allocator does not say */
} recent = {.routine_epoch = NO_ROUTINE};

static struct hook births = {.name = "tensor allocated"}, deaths = {.name = "tensor freed"};

enum {
    DEATH_BYTES = offsetof(struct trace_memory, size)
};

static bool is_recent_stream(struct torch_stream stream)
{
    return likely(stream.id == recent.stream.id) && likely(stream.device.index == recent.stream.device.index);
}

/* Leaves it in `recent`. */
static bool find_current_stream(int8_t device, const void *allocator)
{
    __typeof__(HANDLE_OF_STREAM) *handle_of = TORCH_SIBLING(allocator, HANDLE_OF_STREAM);

    recent.current_stream = TORCH_SIBLING(allocator, CURRENT_STREAM);
    if (!recent.current_stream || !handle_of)
        return false;

    struct torch_stream stream = recent.current_stream(device);
    if (!is_recent_stream(stream) || !recent.stream.device.type) {
        recent.handle = handle_of(&stream);
        recent.stream = stream;
    }
    return true;
}

static struct trace_memory birth_of(const void *block, size_t block_size, int8_t device, const void *stream)
{
    return (struct trace_memory){
        .address = (uintptr_t)block,
        /* A larger size was left by an allocation that failed. */
        .size = recent.requested <= block_size ? recent.requested : 0,
        .owner = block_size,
        .stream = (uintptr_t)stream,
        .kind = TRACE_MEMORY_DEVICE,
        .flags = (uint8_t)device,
    };
}

/* False if its stream is unknown. */
static bool record_birth(const void *block, size_t block_size, int8_t device, const void *allocator)
{
    bool knows_stream = find_current_stream(device, allocator);
    struct trace_memory memory = birth_of(block, block_size, device, knows_stream ? recent.handle : NULL);

    recent.requested = 0;
    record_instant(&births, TRACE_OP_TENSOR_CREATE, &memory, sizeof memory,
                   knows_stream ? device : NO_STREAM);
    return knows_stream;
}

/* Also opens the shortcut for the next one. `epoch` was read before anything in `origin` was looked up. */
static void record_tensor(const void *block, int64_t change, int8_t device, struct origin origin,
                          uint64_t epoch)
{
    if (recent.routine_epoch != epoch)
        recent.of_births.caller = recent.of_deaths.caller = NULL;
    recent.routine_epoch = epoch && origin.real && !capture_is_open() ? epoch : NO_ROUTINE;
    if (change > 0) {
        if (!record_birth(block, change, device, origin.caller))
            origin.caller = NULL;
        origin.api = record_api_id(&births);
        recent.of_births = origin;
    } else {
        record_instant(&deaths, TRACE_OP_TENSOR_DESTROY, &(struct trace_memory){.address = (uintptr_t)block},
                       DEATH_BYTES, NO_STREAM);
        origin.api = record_api_id(&deaths);
        recent.of_deaths = origin;
    }
}

static bool is_on_gpu(struct torch_device device)
{
    return likely(device.type == DEVICE_TYPE_CUDA) && likely(device.index >= 0);
}

static reporter *reporter_for(const void *caller);

__attribute__((noinline)) static void report_in_full(void *block, int64_t change, size_t allocated,
                                                     size_t reserved, struct torch_device device,
                                                     const void *caller)
{
    uint64_t epoch = routine_epoch();
    reporter *real = reporter_for(caller);

    if (is_on_gpu(device) && change && !self.busy && ring_is_open()) {
        int saved_errno = errno;

        self.busy = true;
        /* A thread may free a tensor before it has called CUDA. */
        if (record_is_on())
            record_tensor(block, change, device.index, (struct origin){caller, .real = real}, epoch);
        self.busy = false;
        errno = saved_errno;
    }
    if (real)
        real(block, change, allocated, reserved, device);
}

static bool record_birth_quickly(const void *block, size_t block_size, int8_t device)
{
    if (!is_recent_stream(recent.current_stream(device)))
        return false;

    struct trace_memory memory = birth_of(block, block_size, device, recent.handle);
    if (!record_instant_quickly(recent.of_births.api, TRACE_OP_TENSOR_CREATE, &memory, sizeof memory,
                                (uint8_t)device))
        return false;
    recent.requested = 0;
    return true;
}

/* Apart, so that a death saves no registers for the call in here. */
HOT_CALL static void report_birth(void *block, int64_t change, size_t allocated, size_t reserved,
                                  struct torch_device device)
{
    self.busy = true;
    bool is_done = record_birth_quickly(block, change, device.index);
    self.busy = false;
    if (likely(is_done))
        recent.of_births.real(block, change, allocated, reserved, device);
    else
        report_in_full(block, change, allocated, reserved, device, recent.of_births.caller);
}

static bool record_death_quickly(const void *block)
{
    self.busy = true;
    bool is_done =
        record_instant_quickly(recent.of_deaths.api, TRACE_OP_TENSOR_DESTROY,
                               &(struct trace_memory){.address = (uintptr_t)block}, DEATH_BYTES, NO_STREAM);
    self.busy = false;
    return is_done;
}

/* The allocator holds its lock, so the records of one block are in order. */
TORCH_HOOK(HOT_PATH void, REPORT_MEMORY_USAGE,
           (void *block, int64_t change, size_t allocated, size_t reserved, struct torch_device device))
{
    const void *caller = __builtin_return_address(0);
    bool is_routine =
        likely(recent.routine_epoch == routine_epoch()) && is_on_gpu(device) && likely(!self.busy);

    if (is_routine && change > 0 && likely(caller == recent.of_births.caller))
        report_birth(block, change, allocated, reserved, device);
    else if (is_routine && likely(change < 0) && likely(caller == recent.of_deaths.caller) &&
             likely(record_death_quickly(block)))
        recent.of_deaths.real(block, change, allocated, reserved, device);
    else
        report_in_full(block, change, allocated, reserved, device, caller);
}

static reporter *reporter_for(const void *caller)
{
    return TORCH_TARGET_FOR(REPORT_MEMORY_USAGE, caller);
}

static void write_refusal(struct call *call)
{
    *(struct trace_memory *)record_payload(call, sizeof(struct trace_memory)) = (struct trace_memory){
        .size = argument(call, COUNT), .kind = TRACE_MEMORY_DEVICE, .flags = argument(call, DEVICE)};
}

/* Under a memory fraction, or with expandable segments, no recorded call of CUDA's fails. */
static void record_refusal(int64_t size, int8_t device, struct caller caller)
{
    static const struct encoder birth = {TRACE_OP_TENSOR_CREATE, .enter = write_refusal};
    static struct hook hook = {.name = "PyTorch's allocator", .encoder = &birth};
    int saved_errno = errno;
    struct call call;

    self.busy = true;
    call_init(&call, &hook, NULL, caller);
    set_argument(&call, COUNT, size);
    set_argument(&call, DEVICE, (uint8_t)device);
    record_whole(&call, CUDA_ERROR_OUT_OF_MEMORY);
    self.busy = false;
    errno = saved_errno;
}

TORCH_HOOK(void, REPORT_REFUSAL,
           (int64_t size, size_t allocated, size_t reserved, struct torch_device device))
{
    void (*real)(int64_t, size_t, size_t, struct torch_device) = TORCH_TARGET(REPORT_REFUSAL);

    if (is_on_gpu(device) && !self.busy && ring_is_open())
        record_refusal(size, device.index, OWN_CALLER());
    if (real)
        real(size, allocated, reserved, device);
}

static size_t note_request(size_t (*real)(size_t), size_t size)
{
    recent.requested = size;
    return likely(real) ? real(size) : 0;
}

TORCH_HOOK(HOT_PATH size_t, OLDER_ROUNDING, (size_t size))
{
    return note_request(TORCH_TARGET(OLDER_ROUNDING), size);
}

TORCH_HOOK(HOT_PATH size_t, NEWER_ROUNDING, (size_t size))
{
    return note_request(TORCH_TARGET(NEWER_ROUNDING), size);
}
