// Called by the Sanitizer API before each access to global memory. A patch never waits for another
// thread, so kernels that wait for each other keep their progress.
#include "kernels/footprint.h"
#include "trace/exact.h"

enum {
    MOST_PROBES = 64,
    BULK_BLOCK_BYTES = 16
};
enum {
    FLAG_READ = 1,
    FLAG_WRITE = 2,
    FLAG_PREFETCH = 8
};

// Loads may be stale, which is safe: during a kernel, keys and bits are only ever set.
static __device__ __forceinline__ uint32_t *bitmap_for(page_table *table, unsigned long long key)
{
    uint32_t slot = key * 0x9e3779b97f4a7c15ull >> (64 - SLOT_BITS);

#pragma unroll 1
    for (int probe = 0; probe < MOST_PROBES; probe++, slot = (slot + 1) % SLOT_COUNT) {
        unsigned long long found = table->keys[slot];

        if (!found) {
            if (*static_cast<volatile uint32_t *>(&table->used_count) >= MOST_PAGES)
                break;
            found = atomicCAS(&table->keys[slot], 0, key);
            if (!found)
                table->used_slots[atomicAdd(&table->used_count, 1)] = slot;
        }
        if (!found || found == key)
            return table->bitmaps[slot];
    }
    table->overflowed = 1;
    return nullptr;
}

static __device__ __forceinline__ int mark(void *tagged_table, uint64_t address, uint32_t size,
                                           trace_range_mode mode)
{
    const uint64_t tag = reinterpret_cast<uint64_t>(tagged_table) % TAG_COUNT, end = address + size;
    page_table *table = reinterpret_cast<page_table *>(static_cast<char *>(tagged_table) - tag);

    if (!table || !address || table->overflowed)
        return 0;
#pragma unroll 1
    for (uint64_t at = address; at < end; at = (at | 31) + 1) {
        uint32_t *bitmap =
            bitmap_for(table, tag << KEY_TAG_SHIFT | uint64_t(mode + 1) << KEY_MODE_SHIFT | at >> PAGE_BITS);
        if (!bitmap)
            break;

        const uint32_t count = min(end, (at | 31) + 1) - at;
        const uint32_t mask = 0xffffffffu >> (32 - count) << (at % 32);
        uint32_t *word = &bitmap[at % PAGE_BYTES / 32];
        if ((*word & mask) != mask)
            atomicOr(word, mask);
    }
    return 0;
}

#define PATCH extern "C" __device__ __noinline__ int

PATCH on_access(void *table, uint64_t, void *address, uint32_t size, uint32_t flags, const void *)
{
    const bool reads = flags & FLAG_READ, writes = flags & FLAG_WRITE;

    if (flags & FLAG_PREFETCH || !(reads || writes) || !__isGlobal(address))
        return 0;
    return mark(table, reinterpret_cast<uint64_t>(address), size,
                !writes ? TRACE_RANGE_READ
                : reads ? TRACE_RANGE_ATOMIC
                        : TRACE_RANGE_WRITE);
}

PATCH on_async_copy(void *table, uint64_t, void *source, uint32_t, uint32_t size)
{
    return mark(table, reinterpret_cast<uint64_t>(source), size, TRACE_RANGE_READ);
}

// The upper half of `data` is a multicast mask.
PATCH on_bulk_load(void *table, uint64_t, uint64_t source, uint32_t, uint32_t, uint32_t data, uint32_t)
{
    return mark(table, source, (data & 0xffff) * BULK_BLOCK_BYTES, TRACE_RANGE_READ);
}

PATCH on_bulk_store(void *table, uint64_t, uint64_t target, uint32_t, uint32_t blocks)
{
    return mark(table, target, blocks * BULK_BLOCK_BYTES, TRACE_RANGE_WRITE);
}

PATCH on_bulk_reduction(void *table, uint64_t, uint64_t target, uint32_t, uint32_t blocks)
{
    return mark(table, target, blocks * BULK_BLOCK_BYTES, TRACE_RANGE_ATOMIC);
}
