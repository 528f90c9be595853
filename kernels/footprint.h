/*
 * What exact mode's device code shares with the recorder.
 *
 * Patches mark what a kernel touches in a hash table of bitmaps. One bit stands for a granule: a run of bytes
 * whose length is a power of two, such as all that a warp loads at once. Granules of one length that follow
 * each other form a plane, and there is a plane for each length and misalignment. So every byte is exact, and
 * a plain pass takes one bit for each warp. A page is one bitmap's part of a plane.
 *
 * A second kernel then sends the pages to the host and clears them.
 */
#ifndef KERNELS_FOOTPRINT_H
#define KERNELS_FOOTPRINT_H

#include "trace/exact.h"

#include <stdbool.h>

#ifdef __CUDACC__
#define ON_BOTH_SIDES static __device__ __forceinline__
#else
#define ON_BOTH_SIDES static inline
#endif

enum {
    PAGE_BITS = 10,
    PAGE_GRANULES = 1 << PAGE_BITS,
    PAGE_WORDS = PAGE_GRANULES / 32,
    SLOT_BITS = 17,
    SLOT_COUNT = 1 << SLOT_BITS,
    LARGEST_SCALE = 12, /* a granule has 1 << scale bytes */

    /* A graph's nodes are tagged by their grid ids. This bit of the table's address asks for that. */
    TABLE_OF_GRAPH = 1,
    TAG_COUNT = 1 << 12,

    OUTBOX_UNITS = 1 << 20,
    OUTBOX_LAUNCHES = 4096,
    BITMAP_UNITS = PAGE_WORDS / 4,

    COLLECT_BLOCKS = 32,
    COLLECT_THREADS = 128,
};

/* A key is tag, mode + 1, scale, misalignment and page number. It is never 0, and sorts by plane. */
enum {
    KEY_SCALE_SHIFT = 46,
    KEY_MODE_SHIFT = 50,
    KEY_TAG_SHIFT = 52
};

ON_BOTH_SIDES uint64_t low_bits(uint64_t word, unsigned count)
{
    return word & ((UINT64_C(1) << count) - 1);
}

/* Of the page that holds the granule which starts at `address`. */
ON_BOTH_SIDES uint64_t page_key(uint32_t tag, enum trace_range_mode mode, unsigned scale, uint64_t address)
{
    return (uint64_t)tag << KEY_TAG_SHIFT | (uint64_t)(mode + 1) << KEY_MODE_SHIFT |
           (uint64_t)scale << KEY_SCALE_SHIFT | low_bits(address, scale) << (KEY_SCALE_SHIFT - scale) |
           address >> (scale + PAGE_BITS);
}

ON_BOTH_SIDES uint32_t key_mode(uint64_t key)
{
    return (low_bits(key, KEY_TAG_SHIFT) >> KEY_MODE_SHIFT) - 1;
}

ON_BOTH_SIDES unsigned key_scale(uint64_t key)
{
    return low_bits(key, KEY_MODE_SHIFT) >> KEY_SCALE_SHIFT;
}

ON_BOTH_SIDES bool same_plane(uint64_t key, uint64_t other)
{
    return !((key ^ other) >> (KEY_SCALE_SHIFT - key_scale(key)));
}

ON_BOTH_SIDES uint64_t granule_address(uint64_t key, uint32_t granule)
{
    const unsigned scale = key_scale(key), number_bits = KEY_SCALE_SHIFT - scale;

    return (low_bits(key, number_bits) << PAGE_BITS | granule) << scale | low_bits(key >> number_bits, scale);
}

/* In device memory, all zeros between launches but for its last two fields. */
struct page_table {
    uint32_t bitmaps[SLOT_COUNT][PAGE_WORDS];
    unsigned long long keys[SLOT_COUNT];
    uint32_t used_slots[SLOT_COUNT];
    uint32_t used_count;
    uint32_t missed; /* causes, from enum trace_measurement_flag */
    uint32_t finished_blocks;
    uint32_t claimed, fitted; /* units of the outbox, in this launch */
    uint32_t sent;            /* units in all launches before it, wrapping */
    uint32_t taken;           /* the outbox's, as the launch before it ended */
};

/* One page. With `end` 0 its bitmap follows; otherwise granules `first` up to `end` were touched. */
struct __attribute__((aligned(16))) page_report {
    uint64_t key;
    uint32_t first, end;
};

/* In host memory. */
struct outbox {
    struct page_report units[OUTBOX_UNITS];
    struct {
        uint32_t end; /* of its units, counted as `sent` is */
        uint32_t missed;
    } launches[OUTBOX_LAUNCHES];
    uint32_t finished_launches; /* stored last */
    uint32_t taken;             /* units, counted by the host */
};

#endif
