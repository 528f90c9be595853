/* A fixed-size map for one thread, from non-zero words to words. It forgets everything when full. */
#ifndef PRELOAD_UTIL_CACHE_H
#define PRELOAD_UTIL_CACHE_H

#include "preload/util/base.h"

#include <string.h>

enum {
    CACHE_BITS = 13,
    CACHE_SLOTS = 1 << CACHE_BITS,
    CACHE_CAPACITY = CACHE_SLOTS * 3 / 4
};

struct cache_slot {
    uint64_t key;
    uint64_t value;
};

struct cache {
    uint32_t count;
    uint32_t epoch;
    struct cache_slot slots[CACHE_SLOTS];
};

static inline void cache_clear(struct cache *cache)
{
    if (cache->count)
        memset(cache->slots, 0, sizeof cache->slots);
    cache->count = 0;
}

/* Forgets what was learned under another epoch. */
static inline void cache_expect_epoch(struct cache *cache, uint32_t epoch)
{
    if (unlikely(cache->epoch != epoch)) {
        cache_clear(cache);
        cache->epoch = epoch;
    }
}

/* The slot that holds `key`, or the empty one where it would go. */
static inline struct cache_slot *cache_find(struct cache *cache, uint64_t key)
{
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS);

    while (cache->slots[at].key != key && cache->slots[at].key)
        at = (at + 1) % CACHE_SLOTS;
    return &cache->slots[at];
}

static inline bool cache_is_full(const struct cache *cache)
{
    return cache->count >= CACHE_CAPACITY;
}

static inline struct cache_slot *cache_add(struct cache *cache, uint64_t key, uint64_t value)
{
    if (cache_is_full(cache))
        cache_clear(cache);

    struct cache_slot *slot = cache_find(cache, key);
    cache->count += !slot->key;
    *slot = (struct cache_slot){key, value};
    return slot;
}

#endif
