#include "preload/stack/stack_cache.h"

#include "preload/util/loader.h"

/* A step is one word: its distance above the stack pointer in words, then the value. */
enum {
    VALUE_BITS = 48,
    IN_BP_REGISTER = UINT16_MAX
};

#define VALUE_MASK ((UINT64_C(1) << VALUE_BITS) - 1)

struct cached_walk {
    uint64_t hash;
    uint32_t reach; /* bytes of stack that its steps cover */
    uint32_t count;
    uint64_t steps[];
};

static uint64_t start_key(struct caller from)
{
    return hash_word(hash_word(0, from.pc), from.sp) | 1;
}

static uint64_t branch_key(const struct cached_walk *walk, size_t step, uint64_t found)
{
    return hash_word(hash_word(hash_word(0, (uintptr_t)walk), step), found) | 1;
}

static inline uint64_t value_at(struct caller from, uint64_t step)
{
    size_t distance = step >> VALUE_BITS;

    return distance == IN_BP_REGISTER ? from.bp : ((const uintptr_t *)from.sp)[distance];
}

/* Walks that start alike form a tree. If none matches the stack, `key` is where a new one belongs. */
static const struct cached_walk *follow(struct stack_cache *cache, struct caller from, size_t readable,
                                        uint64_t *key)
{
    for (size_t at = 0;; at++) {
        const struct cached_walk *walk = (const void *)cache_find(&cache->starts, *key)->value;

        if (!walk || walk->reach > readable || walk->count < at)
            return NULL;
        while (at < walk->count && value_at(from, walk->steps[at]) == (walk->steps[at] & VALUE_MASK))
            at++;
        if (likely(at == walk->count))
            return walk;
        *key = branch_key(walk, at, value_at(from, walk->steps[at]));
    }
}

static void forget_all(struct stack_cache *cache)
{
    cache_clear(&cache->starts);
    cache->used = 0;
}

static void remember(struct stack_cache *cache, uint64_t key, struct caller from,
                     const struct unwind_log *log, uint64_t hash)
{
    size_t words = sizeof(struct cached_walk) / sizeof(uint64_t) + log->count;

    if (cache->used + words > STACK_CACHE_WORDS || cache_is_full(&cache->starts)) {
        forget_all(cache);
        return;
    }

    struct cached_walk *walk = (void *)(cache->arena + cache->used);
    *walk = (struct cached_walk){.hash = hash, .count = log->count};
    for (size_t i = 0; i < log->count; i++) {
        uintptr_t address = log->reads[i].address;
        size_t distance = address ? (address - from.sp) / sizeof address : IN_BP_REGISTER;

        if (log->reads[i].value > VALUE_MASK || (address && distance >= IN_BP_REGISTER))
            return;
        if (address && address + sizeof address - from.sp > walk->reach)
            walk->reach = address + sizeof address - from.sp;
        walk->steps[i] = distance << VALUE_BITS | log->reads[i].value;
    }
    cache->used += words;
    cache_add(&cache->starts, key, (uintptr_t)walk);
}

__attribute__((noinline)) static uint64_t unwind_afresh(struct stack_cache *cache, struct cache *rules,
                                                        struct caller from, uint64_t key)
{
    uintptr_t addresses[MOST_FRAMES];
    struct unwind_log log;
    size_t count = unwind(rules, from, addresses, ARRAY_SIZE(addresses), &log);
    uint64_t hash = hash_bytes(0, addresses, count * sizeof *addresses);

    if (log.is_whole)
        remember(cache, key, from, &log, hash);
    return hash;
}

uint64_t stack_cache_hash(struct stack_cache *cache, struct cache *rules, struct caller from)
{
    uint32_t epoch = loader_epoch();
    uint64_t key = start_key(from);

    if (unlikely(cache->starts.epoch != epoch)) {
        forget_all(cache);
        cache->starts.epoch = epoch;
    }

    const struct cached_walk *walk = follow(cache, from, own_stack_above(from.sp), &key);
    return likely(walk) ? walk->hash : unwind_afresh(cache, rules, from, key);
}
