/*
 * The births and deaths of PyTorch's tensors. Its CUDA allocator reports each block to the profiler, whether
 * or not one runs, and that call goes through the dynamic linker. These C++ names are the same from 2.4 on.
 */
#include "preload/library/hook.h"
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
#define TORCH_HOOK(...)    LIBRARY_HOOK(__VA_ARGS__)
#define TORCH_TARGET(name) LIBRARY_TARGET(name)
#define TORCH_SIBLING(...) LIBRARY_SIBLING_OF(__VA_ARGS__)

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

/* What the thread's allocation in progress asked for. Below 512 bytes the allocator does not say. */
static THREAD_LOCAL size_t requested;

/* An id stands for one handle for good. */
static THREAD_LOCAL struct {
    struct torch_stream stream;
    const void *handle;
} recent;

SELDOM static bool learn_handle(struct torch_stream stream, const void *allocator)
{
    __typeof__(HANDLE_OF_STREAM) *handle_of = TORCH_SIBLING(allocator, HANDLE_OF_STREAM);

    if (!handle_of)
        return false;
    recent.handle = handle_of(&stream);
    recent.stream = stream;
    return true;
}

/* Leaves it in `recent`. */
static bool find_current_stream(int8_t device, const void *allocator)
{
    __typeof__(CURRENT_STREAM) *current_stream = TORCH_SIBLING(allocator, CURRENT_STREAM);

    if (unlikely(!current_stream))
        return false;

    struct torch_stream stream = current_stream(device);
    if (unlikely((stream.id != recent.stream.id) | (stream.device.index != recent.stream.device.index) |
                 !recent.stream.device.type))
        return learn_handle(stream, allocator);
    return true;
}

static void record_birth(const void *block, size_t block_size, int8_t device, const void *allocator)
{
    static struct hook hook = {.name = "tensor allocated"};
    bool knows_stream = find_current_stream(device, allocator);
    struct trace_memory memory = {
        .address = (uintptr_t)block,
        /* A larger size was left by an allocation that failed. */
        .size = requested <= block_size ? requested : 0,
        .owner = block_size,
        .stream = likely(knows_stream) ? (uintptr_t)recent.handle : 0,
        .kind = TRACE_MEMORY_DEVICE,
        .flags = (uint8_t)device,
    };

    requested = 0;
    record_instant(&hook, TRACE_OP_TENSOR_CREATE, &memory, sizeof memory,
                   likely(knows_stream) ? device : NO_STREAM);
}

static void record_death(const void *block)
{
    static struct hook hook = {.name = "tensor freed"};
    struct trace_memory memory = {.address = (uintptr_t)block};

    record_instant(&hook, TRACE_OP_TENSOR_DESTROY, &memory, offsetof(struct trace_memory, size), NO_STREAM);
}

static void record_tensor(const void *block, int64_t change, int8_t device, const void *allocator)
{
    int *errno_place = self.workspace->errno_place, saved_errno = *errno_place;

    self.busy = true;
    if (change > 0)
        record_birth(block, change, device, allocator);
    else
        record_death(block);
    self.busy = false;
    *errno_place = saved_errno;
}

/* A thread may free a tensor before it has called CUDA. */
SELDOM static bool joins_recording(void)
{
    int saved_errno = errno;

    self.busy = true;
    bool has_joined = ring_is_open() && record_is_on();
    self.busy = false;
    errno = saved_errno;
    return has_joined;
}

/* The allocator holds its lock, so the records of one block are in order. */
TORCH_HOOK(HOT_PATH void, REPORT_MEMORY_USAGE,
           (void *block, int64_t change, size_t allocated, size_t reserved, struct torch_device device))
{
    void (*real)(void *, int64_t, size_t, size_t, struct torch_device) = TORCH_TARGET(REPORT_MEMORY_USAGE);

    if (likely((device.type == DEVICE_TYPE_CUDA) & (device.index >= 0) & (change != 0) & !self.busy) &&
        (likely(workspace_is_current()) || joins_recording()))
        record_tensor(block, change, device.index, __builtin_return_address(0));
    if (likely(real))
        real(block, change, allocated, reserved, device);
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

    if (device.type == DEVICE_TYPE_CUDA && device.index >= 0 && !self.busy && ring_is_open())
        record_refusal(size, device.index, OWN_CALLER());
    if (real)
        real(size, allocated, reserved, device);
}

static size_t note_request(size_t (*real)(size_t), size_t size)
{
    requested = size;
    return real ? real(size) : 0;
}

TORCH_HOOK(HOT_PATH size_t, OLDER_ROUNDING, (size_t size))
{
    return note_request(TORCH_TARGET(OLDER_ROUNDING), size);
}

TORCH_HOOK(HOT_PATH size_t, NEWER_ROUNDING, (size_t size))
{
    return note_request(TORCH_TARGET(NEWER_ROUNDING), size);
}
