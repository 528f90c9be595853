#include "preload/stack/trails.h"

#include "preload/loader.h"

/* A step is one word: its distance above the stack pointer in words, then the value. */
enum {
    VALUE_BITS = 48,
    IN_BP_REGISTER = UINT16_MAX
};

#define VALUE_MASK ((UINT64_C(1) << VALUE_BITS) - 1)

struct trail {
    uint64_t hash;
    uint32_t reach; /* bytes of stack that its steps cover */
    uint32_t count;
    uint64_t steps[];
};

static uint64_t start_key(struct caller from)
{
    return hash_word(hash_word(0, from.pc), from.sp) | 1;
}

static uint64_t branch_key(const struct trail *trail, size_t step, uint64_t found)
{
    return hash_word(hash_word(hash_word(0, (uintptr_t)trail), step), found) | 1;
}

static inline uint64_t value_at(struct caller from, uint64_t step)
{
    size_t distance = step >> VALUE_BITS;

    return distance == IN_BP_REGISTER ? from.bp : ((const uintptr_t *)from.sp)[distance];
}

/* On failure `key` is where the missing trail belongs. A branch shares all earlier steps with its parent. */
static const struct trail *follow(struct trails *trails, struct caller from, size_t readable, uint64_t *key)
{
    for (size_t at = 0;; at++) {
        const struct trail *trail = (const void *)cache_find(&trails->starts, *key)->value;

        if (!trail || trail->reach > readable || trail->count < at)
            return NULL;
        while (at < trail->count && value_at(from, trail->steps[at]) == (trail->steps[at] & VALUE_MASK))
            at++;
        if (likely(at == trail->count))
            return trail;
        *key = branch_key(trail, at, value_at(from, trail->steps[at]));
    }
}

static void forget_all(struct trails *trails)
{
    cache_clear(&trails->starts);
    trails->used = 0;
}

static void remember(struct trails *trails, uint64_t key, struct caller from, const struct unwind_log *log,
                     uint64_t hash)
{
    size_t words = sizeof(struct trail) / sizeof(uint64_t) + log->count;

    if (trails->used + words > TRAIL_ARENA_WORDS || cache_is_full(&trails->starts)) {
        forget_all(trails);
        return;
    }

    struct trail *trail = (void *)(trails->arena + trails->used);
    *trail = (struct trail){.hash = hash, .count = log->count};
    for (size_t i = 0; i < log->count; i++) {
        uintptr_t address = log->reads[i].address;
        size_t distance = address ? (address - from.sp) / sizeof address : IN_BP_REGISTER;

        if (log->reads[i].value > VALUE_MASK || (address && distance >= IN_BP_REGISTER))
            return;
        if (address && address + sizeof address - from.sp > trail->reach)
            trail->reach = address + sizeof address - from.sp;
        trail->steps[i] = distance << VALUE_BITS | log->reads[i].value;
    }
    trails->used += words;
    cache_add(&trails->starts, key, (uintptr_t)trail);
}

__attribute__((noinline)) static uint64_t unwind_afresh(struct trails *trails, struct cache *rules,
                                                        struct caller from, uint64_t key)
{
    uintptr_t addresses[MOST_FRAMES];
    struct unwind_log log;
    size_t count = unwind(rules, from, addresses, ARRAY_SIZE(addresses), &log);
    uint64_t hash = hash_bytes(0, addresses, count * sizeof *addresses);

    if (log.is_whole)
        remember(trails, key, from, &log, hash);
    return hash;
}

uint64_t trails_stack_hash(struct trails *trails, struct cache *rules, struct caller from)
{
    uint32_t epoch = loader_epoch();
    uint64_t key = start_key(from);

    if (unlikely(trails->starts.epoch != epoch)) {
        forget_all(trails);
        trails->starts.epoch = epoch;
    }

    const struct trail *trail = follow(trails, from, own_stack_above(from.sp), &key);
    return likely(trail) ? trail->hash : unwind_afresh(trails, rules, from, key);
}
