#include "analyzer/kernel/cache.h"

#include <string.h>

enum {
    MOST_CACHED_BYTES = 48 << 20,
    ENTRY_OVERHEAD = 80 /* in the table and in malloc */
};

/* For a multiple of 4 bytes, as arguments nearly always are, it reads whole words only. */
static uint64_t hash_bytes(uint64_t hash, const unsigned char *bytes, size_t size)
{
    uint64_t pair[2];
    uint32_t word;

    for (; size >= sizeof pair; size -= sizeof pair, bytes += sizeof pair) {
        memcpy(pair, bytes, sizeof pair);
        hash = hash_pair(pair[0], pair[1] ^ hash);
    }
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_pair(word, hash);
    }
    while (size--)
        hash = hash_pair(bytes[size], hash);
    return hash;
}

uint64_t shape_key(const struct trace_kernel *kernel, const struct trace_launch *shape)
{
    uint64_t key = hash_pair(kernel->code_hash, (uint64_t)kernel->parameter_count << 32 | shape->flags);

    key = hash_bytes(key, (const void *)kernel->parameters,
                     kernel->parameter_count * sizeof *kernel->parameters);
    return hash_bytes(key, (const unsigned char *)shape + offsetof(struct trace_launch, grid),
                      sizeof *shape - offsetof(struct trace_launch, grid));
}

uint64_t cache_key(const struct trace_kernel *kernel, const struct call *launch)
{
    return hash_bytes(shape_key(kernel, &launch->launch), launch->tail, launch->launch.argument_bytes);
}

const struct footprint *cache_add(struct footprint_cache *cache, uint64_t key, uint64_t stored_key,
                                  struct footprint *footprint)
{
    size_t size = sizeof *footprint + footprint->count * sizeof *footprint->accesses;
    struct cached_footprint *entry = g_malloc(offsetof(struct cached_footprint, footprint) + size);

    if (cache->bytes > MOST_CACHED_BYTES) {
        table_clear(&cache->entries);
        *cache = (struct footprint_cache){table_new(g_free), .has_overflowed = true};
    }
    entry->stored_key = stored_key;
    memcpy(&entry->footprint, footprint, size);
    g_free(footprint);
    cache->bytes += size + ENTRY_OVERHEAD;
    table_set(&cache->entries, key, entry);
    return &entry->footprint;
}
