/*
 * What exact mode's device code shares with the recorder. Patches mark each byte that a kernel
 * touches in a table of page bitmaps; a second kernel then sends the pages to the host and clears them.
 */
#ifndef KERNELS_FOOTPRINT_H
#define KERNELS_FOOTPRINT_H

#include <stdint.h>

enum {
    PAGE_BITS = 12,
    PAGE_BYTES = 1 << PAGE_BITS,
    PAGE_WORDS = PAGE_BYTES / 32,
    SLOT_BITS = 15,
    SLOT_COUNT = 1 << SLOT_BITS,
    MOST_PAGES = SLOT_COUNT / 2,

    /* A graph's nodes are tagged by their grid ids. This bit of the table's address asks for that. */
    TABLE_OF_GRAPH = 1,
    TAG_COUNT = 1 << 12,

    OUTBOX_UNITS = 1 << 19,
    OUTBOX_LAUNCHES = 4096,
    BITMAP_UNITS = PAGE_WORDS / 4,

    COLLECT_BLOCKS = 64,
    COLLECT_THREADS = 256,
};

/* A key is tag, mode + 1, page number, so that it is never 0 and sorts in that order. */
enum {
    KEY_MODE_SHIFT = 48,
    KEY_TAG_SHIFT = 50
};

/* In device memory, all zeros between launches but for `sent`. */
struct page_table {
    uint32_t bitmaps[SLOT_COUNT][PAGE_WORDS];
    unsigned long long keys[SLOT_COUNT];
    uint32_t used_slots[SLOT_COUNT];
    uint32_t used_count;
    uint32_t overflowed;
    uint32_t finished_blocks;
    uint32_t claimed, fitted; /* units of the outbox, in this launch */
    uint32_t sent;            /* units in all launches before it, wrapping */
};

/* One page. With `end` 0 its bitmap follows; otherwise it is touched from `first` up to `end`. */
struct __attribute__((aligned(16))) page_report {
    uint64_t key;
    uint32_t first, end;
};

/* In host memory. */
struct outbox {
    struct page_report units[OUTBOX_UNITS];
    struct {
        uint32_t end; /* of its units, counted as `sent` is */
        uint32_t is_partial;
    } launches[OUTBOX_LAUNCHES];
    uint32_t finished_launches; /* stored last */
};

#endif
