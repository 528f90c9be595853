/* The footprints of launches seen before. It starts afresh when it is full. */
#ifndef ANALYZER_KERNEL_CACHE_H
#define ANALYZER_KERNEL_CACHE_H

#include "analyzer/base/footprint.h"
#include "analyzer/base/table.h"
#include "analyzer/read/trace.h"

struct cached_footprint {
    uint64_t stored_key; /* see footprint_key */
    struct footprint footprint;
};

struct footprint_cache {
    struct table entries; /* struct cached_footprint */
    size_t bytes;
    bool has_overflowed;
};

/* Covers a launch's code, parameters and dimensions. */
uint64_t shape_key(const struct trace_kernel *kernel, const struct trace_launch *shape);

/* Covers the same as footprint_key, in a fraction of the time. */
uint64_t cache_key(const struct trace_kernel *kernel, const struct call *launch);

/* Frees `footprint`, and gives the cache's copy. */
const struct footprint *cache_add(struct footprint_cache *cache, uint64_t key, uint64_t stored_key,
                                  struct footprint *footprint);

#endif
