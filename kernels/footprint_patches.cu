// Called by the Sanitizer API before each access to global memory. A patch never waits for another
// thread, so kernels that wait for each other keep their progress.
#include "kernels/footprint.h"
#include "trace/exact.h"

constexpr unsigned ALL_LANES = 0xffffffff;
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

        if (!found && !(found = atomicCAS(&table->keys[slot], 0, key))) {
            const uint32_t position = atomicAdd(&table->used_count, 1);

            table->used_slots[position] = slot;
            if (position >= MOST_PAGES)
                break;
        }
        if (!found || found == key)
            return table->bitmaps[slot];
    }
    table->overflowed = 1;
    return nullptr;
}

static __device__ __forceinline__ page_table *untagged(void *table)
{
    return reinterpret_cast<page_table *>(reinterpret_cast<uint64_t>(table) & ~uint64_t(TABLE_OF_GRAPH));
}

static __device__ __forceinline__ bool is_measuring(void *table)
{
    return table && !untagged(table)->overflowed;
}

// The nodes of a graph share their callback data, so only the grid's id tells them apart.
static __device__ __forceinline__ uint64_t tag_of(void *table)
{
    uint64_t grid;

    asm("mov.u64 %0, %%gridid;" : "=l"(grid));
    return reinterpret_cast<uint64_t>(table) & TABLE_OF_GRAPH ? grid % TAG_COUNT : 0;
}

// The bytes lie within one word of a bitmap.
static __device__ __forceinline__ void mark_word(void *table, uint64_t at, uint32_t count,
                                                 trace_range_mode mode)
{
    const uint32_t mask = 0xffffffffu >> (32 - count) << (at % 32), word = at % PAGE_BYTES / 32;
    const uint64_t key =
        tag_of(table) << KEY_TAG_SHIFT | uint64_t(mode + 1) << KEY_MODE_SHIFT | at >> PAGE_BITS;
    uint32_t *bitmap = bitmap_for(untagged(table), key);

    if (bitmap && (bitmap[word] & mask) != mask)
        atomicOr(&bitmap[word], mask);
}

static __device__ __forceinline__ int mark_range(void *table, uint64_t at, uint32_t size,
                                                 trace_range_mode mode)
{
#pragma unroll 1
    for (uint32_t count; at && size; at += count, size -= count) {
        count = min(size, 32 - uint32_t(at % 32));
        mark_word(table, at, count, mode);
    }
    return 0;
}

// An access is aligned to its size, so it fits one word. Most warps touch whole words in a row, and then
// one lane in each word marks it. This stays small: every register that it needs is saved on every call.
static __device__ __forceinline__ int mark_access(void *table, uint64_t address, uint32_t size,
                                                  trace_range_mode mode)
{
    unsigned lane;
    int is_one_run = false;

    asm("mov.u32 %0, %%laneid;" : "=r"(lane));

    const uint64_t start = address - lane * size;
    if (__activemask() == ALL_LANES)
        __match_all_sync(ALL_LANES, start << 8 | size << 2 | mode, &is_one_run);
    if (is_one_run && start % 32 == 0)
        size = address % 32 ? 0 : 32;
    if (size)
        mark_word(table, address, min(size, 32 - uint32_t(address % 32)), mode);
    return 0;
}

#define PATCH extern "C" __device__ __noinline__ int

PATCH on_access(void *table, uint64_t, void *address, uint32_t size, uint32_t flags, const void *)
{
    const bool reads = flags & FLAG_READ, writes = flags & FLAG_WRITE;

    if (!is_measuring(table) || flags & FLAG_PREFETCH || !(reads || writes) || !__isGlobal(address))
        return 0;
    return mark_access(table, reinterpret_cast<uint64_t>(address), size,
                       !writes ? TRACE_RANGE_READ
                       : reads ? TRACE_RANGE_ATOMIC
                               : TRACE_RANGE_WRITE);
}

PATCH on_async_copy(void *table, uint64_t, void *source, uint32_t, uint32_t size)
{
    return is_measuring(table) ? mark_range(table, reinterpret_cast<uint64_t>(source), size, TRACE_RANGE_READ)
                               : 0;
}

// The upper half of `data` is a multicast mask.
PATCH on_bulk_load(void *table, uint64_t, uint64_t source, uint32_t, uint32_t, uint32_t data, uint32_t)
{
    return is_measuring(table)
               ? mark_range(table, source, (data & 0xffff) * BULK_BLOCK_BYTES, TRACE_RANGE_READ)
               : 0;
}

PATCH on_bulk_store(void *table, uint64_t, uint64_t target, uint32_t, uint32_t blocks)
{
    return is_measuring(table) ? mark_range(table, target, blocks * BULK_BLOCK_BYTES, TRACE_RANGE_WRITE) : 0;
}

PATCH on_bulk_reduction(void *table, uint64_t, uint64_t target, uint32_t, uint32_t blocks)
{
    return is_measuring(table) ? mark_range(table, target, blocks * BULK_BLOCK_BYTES, TRACE_RANGE_ATOMIC) : 0;
}
