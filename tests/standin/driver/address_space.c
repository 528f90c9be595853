// Every range that the driver knows, sorted by address. Its own memory comes first-fit from one
// mapping that all devices share, so neighbours touch and a freed address is the next one given out.
#include "driver.h"

#include <string.h>
#include <sys/mman.h>

enum {
    MAX_ALLOCATIONS = 1 << 18,
    DEVICE_ALIGNMENT = 512,
    PAGE_ALIGNMENT = 4096
};

static struct allocation allocations[MAX_ALLOCATIONS];
static size_t count;
static unsigned long long last_id;
static CUdeviceptr arena;

static CUdeviceptr end_of(const struct allocation *allocation)
{
    return allocation->start + allocation->size;
}

static size_t first_ending_after(CUdeviceptr address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&allocations[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool overlaps(size_t index, CUdeviceptr start, size_t size)
{
    return index < count && allocations[index].start < start + size;
}

static CUresult insert(size_t index, struct allocation allocation)
{
    if (count == MAX_ALLOCATIONS)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memmove(&allocations[index + 1], &allocations[index], (count++ - index) * sizeof allocation);
    allocation.id = ++last_id;
    allocations[index] = allocation;
    return CUDA_SUCCESS;
}

static CUresult map_arena(void)
{
    void *mapping =
        mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    arena = (CUdeviceptr)mapping;
    return CUDA_SUCCESS;
}

// What the CPU may touch gets pages of its own, so that they can be protected.
static CUdeviceptr first_start_after(const struct allocation *previous, enum memory_kind kind)
{
    size_t alignment =
        kind == MEMORY_DEVICE && previous->kind == MEMORY_DEVICE ? DEVICE_ALIGNMENT : PAGE_ALIGNMENT;
    return (end_of(previous) + alignment - 1) / alignment * alignment;
}

CUresult allocate(CUdeviceptr *start, size_t size, enum memory_kind kind, CUcontext context)
{
    if (!start || size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (size > MEMORY_SIZE)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (!arena)
        TRY(map_arena());
    size_t room =
        kind == MEMORY_DEVICE ? size : (size + PAGE_ALIGNMENT - 1) / PAGE_ALIGNMENT * PAGE_ALIGNMENT;
    CUdeviceptr candidate = arena;
    size_t index = first_ending_after(arena);
    while (overlaps(index, candidate, room))
        candidate = first_start_after(&allocations[index++], kind);
    if (candidate + room > arena + MEMORY_SIZE)
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(insert(index,
               (struct allocation){.start = candidate, .size = size, .kind = kind, .context = context}));
    *start = candidate;
    return CUDA_SUCCESS;
}

CUresult register_range(CUdeviceptr start, size_t size)
{
    if (!start || size == 0 || start + size < start || is_driver_address(start))
        return CUDA_ERROR_INVALID_VALUE;
    size_t index = first_ending_after(start);
    if (overlaps(index, start, size))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    return insert(index,
                  (struct allocation){
                      .start = start, .size = size, .kind = MEMORY_REGISTERED, .context = current_context()});
}

const struct allocation *find_allocation(CUdeviceptr address)
{
    size_t index = first_ending_after(address);
    return overlaps(index, address, 1) ? &allocations[index] : NULL;
}

bool allocation_covers(const struct allocation *allocation, CUdeviceptr start, size_t size)
{
    return allocation && size <= end_of(allocation) - start;
}

bool is_driver_address(CUdeviceptr address)
{
    return arena && address - arena < MEMORY_SIZE;
}

size_t allocated_size(void)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += allocations[i].kind == MEMORY_DEVICE ? allocations[i].size : 0;
    return total;
}

void release_allocation(CUdeviceptr start)
{
    size_t index = first_ending_after(start);
    if (index < count && allocations[index].start == start)
        memmove(&allocations[index], &allocations[index + 1], (--count - index) * sizeof *allocations);
}

void release_allocations(CUcontext context)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (allocations[i].context != context)
            allocations[kept++] = allocations[i];
    count = kept;
}
