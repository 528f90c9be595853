/* From the pages that the GPU reported to the ranges of a trace_measurement. */
#ifndef PRELOAD_EXACT_KERNELS_PAGE_RUNS_H
#define PRELOAD_EXACT_KERNELS_PAGE_RUNS_H

#include "kernels/footprint.h"

/* For each mode. Of a list that is too long to be whole, a short start is kept. */
enum {
    MOST_RANGES = 32 * TRACE_RANGES_MAX,
    RANGES_OF_CUT_LIST = TRACE_RANGES_MAX / 4
};

struct page {
    uint64_t key;
    uint32_t unit; /* where its report is in the outbox */
};

struct range_list {
    struct trace_range *ranges; /* to be freed */
    uint32_t count, capacity;
};

/*
 * Lists the pages in units [first, end) by key. There is at most one for each unit, up to SLOT_COUNT;
 * `pages` has room for twice that.
 */
size_t list_pages(const struct outbox *outbox, uint32_t first, uint32_t end, struct page *pages);

/*
 * Replaces the list with the bytes of one kernel's pages. Joins runs that touch or overlap, then runs of one
 * width at one pitch. False if some were left out.
 */
bool join_pages(const struct outbox *outbox, const struct page *pages, size_t page_count,
                struct range_list *list);

#endif
