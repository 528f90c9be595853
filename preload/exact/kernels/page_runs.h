/* From the pages that the GPU reported to the ranges of a trace_measurement. */
#ifndef PRELOAD_EXACT_KERNELS_PAGE_RUNS_H
#define PRELOAD_EXACT_KERNELS_PAGE_RUNS_H

#include "kernels/footprint.h"
#include "trace/exact.h"

#include <stdbool.h>

struct page {
    uint64_t key;
    uint32_t unit; /* where its report is in the outbox */
};

/* Lists the pages in units [first, end) by key. There is at most one for each unit, up to SLOT_COUNT; `pages`
 * has room for twice that. */
size_t list_pages(const struct outbox *outbox, uint32_t first, uint32_t end, struct page *pages);

/* Joins runs that touch, then runs of one width at one pitch. False if they did not all fit. */
bool join_pages(const struct outbox *outbox, const struct page *pages, size_t page_count,
                struct trace_range ranges[TRACE_RANGES_MAX], uint32_t *range_count);

#endif
