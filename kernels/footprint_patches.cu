// Called by the Sanitizer API before each access to global memory. A patch never waits for another
// thread, so kernels that wait for each other keep their progress. Patches stay small: every register
// that one needs is saved on every call.
#include "kernels/footprint.h"

enum {
    MOST_PROBES = 128,
    FEWEST_JOINED_LANES = 8,
    BULK_BLOCK_BYTES = 16
};
enum {
    FLAG_READ = 1,
    FLAG_WRITE = 2,
    FLAG_PREFETCH = 8
};

static __device__ __forceinline__ page_table *untagged(void *table)
{
    return reinterpret_cast<page_table *>(reinterpret_cast<uint64_t>(table) & ~uint64_t(TABLE_OF_GRAPH));
}

// The nodes of a graph share their callback data, so only the grid's id tells them apart.
static __device__ __forceinline__ uint32_t tag_of(void *table)
{
    uint64_t grid;

    asm("mov.u64 %0, %%gridid;" : "=l"(grid));
    return reinterpret_cast<uint64_t>(table) & TABLE_OF_GRAPH ? grid % TAG_COUNT : 0;
}

// Loads may be stale, which is safe: during a kernel, keys and bits are only ever set.
static __device__ __forceinline__ uint32_t *bitmap_for(page_table *table, unsigned long long key)
{
    uint32_t slot = (key ^ key >> 32) * 0x9e3779b97f4a7c15ull >> (64 - SLOT_BITS);

#pragma unroll 1
    for (int probe = 1; probe <= MOST_PROBES; slot = (slot + probe++) % SLOT_COUNT) {
        unsigned long long found = table->keys[slot];

        if (!found && !(found = atomicCAS(&table->keys[slot], 0, key)))
            table->used_slots[atomicAdd(&table->used_count, 1)] = slot;
        if (!found || found == key)
            return table->bitmaps[slot];
        // A full table is not searched through again.
        if (table->missed & TRACE_MEASUREMENT_TOO_LARGE)
            return nullptr;
    }
    atomicOr(&table->missed, TRACE_MEASUREMENT_TOO_LARGE);
    return nullptr;
}

// `bytes` is a multiple of `unit`, whose lowest bit gives the granule.
static __device__ __forceinline__ int mark(void *table, uint64_t address, uint32_t bytes, uint32_t unit,
                                           trace_range_mode mode)
{
    const unsigned scale = __ffs(unit | 1 << LARGEST_SCALE) - 1;

#pragma unroll 1
    for (uint32_t left = bytes >> scale, count; left; left -= count, address += count << scale) {
        const uint32_t granule = (address >> scale) % PAGE_GRANULES;
        uint32_t *bitmap = bitmap_for(untagged(table), page_key(tag_of(table), mode, scale, address));

        count = min(left, 32 - granule % 32);

        const uint32_t mask = 0xffffffffu >> (32 - count) << (granule % 32);
        if (bitmap && (bitmap[granule / 32] & mask) != mask)
            atomicOr(&bitmap[granule / 32], mask);
    }
    return 0;
}

// Neighbouring lanes mostly touch neighbouring bytes, and the first lane of each such run marks all of it.
// Short runs keep the granule of one access, or irregular ones would each open a page in another plane.
static __device__ __forceinline__ int mark_access(void *table, uint64_t address, uint32_t size,
                                                  trace_range_mode mode)
{
    const unsigned active = __activemask();
    unsigned lane;

    asm("mov.u32 %0, %%laneid;" : "=r"(lane));

    const unsigned long long line = (address - lane * size) << 8 | size << 2 | mode;
    const unsigned followers = __ballot_sync(active, __shfl_up_sync(active, line, 1) == line) & active << 1;
    if (followers >> lane & 1)
        return 0;

    const uint32_t lanes = __ffs(~(followers >> lane >> 1));
    return mark(table, address, lanes * size, lanes % FEWEST_JOINED_LANES ? size : lanes * size, mode);
}

// The upper half of `data` is a mask.
static __device__ __forceinline__ int mark_blocks(void *table, uint64_t address, uint32_t data,
                                                  trace_range_mode mode)
{
    const uint32_t bytes = (data & 0xffff) * BULK_BLOCK_BYTES;

    return table ? mark(table, address, bytes, bytes, mode) : 0;
}

#define PATCH extern "C" __device__ __noinline__ int

PATCH on_access(void *table, uint64_t, void *address, uint32_t size, uint32_t flags, const void *)
{
    const bool reads = flags & FLAG_READ, writes = flags & FLAG_WRITE;

    if (!table || flags & FLAG_PREFETCH || !(reads || writes) || !__isGlobal(address))
        return 0;
    return mark_access(table, reinterpret_cast<uint64_t>(address), size,
                       !writes ? TRACE_RANGE_READ
                       : reads ? TRACE_RANGE_ATOMIC
                               : TRACE_RANGE_WRITE);
}

PATCH on_async_copy(void *table, uint64_t, void *source, uint32_t, uint32_t size)
{
    return table && source ? mark_access(table, reinterpret_cast<uint64_t>(source), size, TRACE_RANGE_READ)
                           : 0;
}

PATCH on_bulk_load(void *table, uint64_t, uint64_t source, uint32_t, uint32_t, uint32_t data, uint32_t)
{
    return mark_blocks(table, source, data, TRACE_RANGE_READ);
}

// From CUDA 13.3 on, the mask may leave out some bytes of each block.
PATCH on_bulk_store(void *table, uint64_t, uint64_t target, uint32_t, uint32_t data)
{
    const uint32_t byte_mask = data >> 16;

    if (!byte_mask || byte_mask == 0xffff)
        return mark_blocks(table, target, data, TRACE_RANGE_WRITE);
    if (table)
        atomicOr(&untagged(table)->missed, TRACE_MEASUREMENT_BULK_COPIES);
    return 0;
}

PATCH on_bulk_reduction(void *table, uint64_t, uint64_t target, uint32_t, uint32_t data)
{
    return mark_blocks(table, target, data, TRACE_RANGE_ATOMIC);
}
