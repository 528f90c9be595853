/* Makes the calls that PyTorch's CUDA allocator makes, and defines what they reach. */
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define report_usage       _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
#define count_divisions    _ZN3c1016CachingAllocator26AcceleratorAllocatorConfig24roundup_power2_divisionsEm
#define get_current_stream _ZN3c104cuda20getCurrentCUDAStreamEa
#define get_handle         _ZNK3c104cuda10CUDAStream6streamEv
// NOLINTEND(bugprone-reserved-identifier)

struct device {
    int8_t type, index;
};

struct stream {
    struct device device;
    int64_t id;
};

int64_t current_stream, reported_bytes;

void report_usage(void *block, int64_t change, size_t allocated, size_t reserved, struct device device)
{
    if (block && allocated == 1 && reserved == 2 && device.index == 0)
        reported_bytes += change;
}

size_t count_divisions(size_t size)
{
    return size + 1;
}

struct stream get_current_stream(int8_t device)
{
    return (struct stream){{1, device}, current_stream};
}

void *get_handle(const struct stream *stream)
{
    return (void *)stream->id;
}

size_t request(size_t size)
{
    return count_divisions(size);
}

void report(void *block, int64_t change, int device_type)
{
    report_usage(block, change, 1, 2, (struct device){(int8_t)device_type, 0});
    /* No tail call: the real allocator goes on after its report, and is found by that return address. */
    __asm__ volatile("");
}
