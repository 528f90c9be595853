#include "preload/stack/stack_cache.h"

#include "preload/util/loader.h"
#include "preload/util/routine.h"

/* A step is one word: its distance above the stack pointer in words, then the value. */
enum {
    VALUE_BITS = 48,
    NEVER_READ = UINT16_MAX
};

#define VALUE_MASK ((UINT64_C(1) << VALUE_BITS) - 1)

struct cached_walk {
    uint64_t hash;
    struct caller from;
    uint32_t reach; /* bytes of stack that its steps cover */
    uint16_t count;
    uint16_t inner_count; /* without those through the outermost frames that are the interpreter's */
    uint16_t bp_step;     /* before which one the caller's bp register was first read, or NEVER_READ */
    uint64_t steps[];
};

static uint64_t start_key(struct caller from)
{
    return hash_word(hash_word(0, from.pc), from.sp) | 1;
}

static inline uint64_t value_at(struct caller from, uint64_t step)
{
    return ((const uintptr_t *)from.sp)[step >> VALUE_BITS];
}

static inline bool differs_in_bp(const struct cached_walk *walk, struct caller from)
{
    return (walk->bp_step != NEVER_READ) & (walk->from.bp != from.bp);
}

bool cached_walk_is_readable(const struct cached_walk *walk)
{
    return walk->reach <= own_stack_above(walk->from.sp);
}

/* With no branch in the loop, the reads overlap. */
bool cached_walk_fits(const struct cached_walk *walk, struct caller from, bool inner_part_will_do)
{
    size_t count = walk->count, inner_count = walk->inner_count; /* both, so that choosing takes no branch */
    const uint64_t *end = walk->steps + (inner_part_will_do ? inner_count : count);
    uint64_t differing = 0;

    if (unlikely(walk->from.pc != from.pc) || unlikely(walk->from.sp != from.sp))
        return false;
    for (const uint64_t *step = walk->steps; step < end; step++)
        differing |= value_at(from, *step) ^ *step;
    return !(differing & VALUE_MASK) & !differs_in_bp(walk, from);
}

/* Names the first word in which the stack parts from the walk: later ones may be anything. */
static uint64_t branch_key(const struct cached_walk *walk, struct caller from)
{
    size_t end = differs_in_bp(walk, from) ? walk->bp_step : walk->count, at = 0;

    while (at < end && value_at(from, walk->steps[at]) == (walk->steps[at] & VALUE_MASK))
        at++;
    return hash_word(hash_word(hash_word(0, (uintptr_t)walk), at < end ? at : NEVER_READ),
                     at < end ? value_at(from, walk->steps[at]) : from.bp) |
           1;
}

/* Walks that start alike form a tree. If none matches the stack, `key` is where a new one belongs. */
static const struct cached_walk *follow(struct stack_cache *cache, struct caller from, uint64_t *key)
{
    for (const struct cached_walk *parent = NULL;;) {
        const struct cached_walk *walk = (const void *)cache_find(&cache->starts, *key)->value;

        /* A branch is younger than its parent, so even colliding keys make no loop. */
        if ((uintptr_t)walk <= (uintptr_t)parent || walk->reach > own_stack_above(from.sp))
            return NULL;
        if (cached_walk_fits(walk, from, false))
            return walk;
        *key = branch_key(walk, from);
        parent = walk;
    }
}

static void forget_all(struct stack_cache *cache)
{
    cache_clear(&cache->starts);
    cache->used = 0;
    cache->generation++;
    routine_interrupt();
}

static struct cached_walk *remember(struct stack_cache *cache, uint64_t key, struct caller from,
                                    const struct unwind_log *log, uint64_t hash)
{
    const size_t head_words = sizeof(struct cached_walk) / sizeof(uint64_t);

    if (cache->used + head_words + log->count > STACK_CACHE_WORDS || cache_is_full(&cache->starts)) {
        forget_all(cache);
        return NULL;
    }

    struct cached_walk *walk = (void *)(cache->arena + cache->used);
    *walk = (struct cached_walk){hash, from, .bp_step = NEVER_READ};
    for (const struct stack_word *read = log->reads; read < log->reads + log->count; read++) {
        size_t distance = (read->address - from.sp) / sizeof read->address;

        if (!read->address) {
            walk->bp_step = walk->bp_step < walk->count ? walk->bp_step : walk->count;
            continue;
        }
        if (read->value > VALUE_MASK || distance > UINT16_MAX)
            return NULL;
        if ((distance + 1) * sizeof read->address > walk->reach)
            walk->reach = (distance + 1) * sizeof read->address;
        walk->steps[walk->count++] = distance << VALUE_BITS | read->value;
    }
    cache->used += head_words + walk->count;
    cache_add(&cache->starts, key, (uintptr_t)walk);
    return walk;
}

/* The inner part ends with the return into the interpreter. `addresses[0]` is in no step. */
static uint16_t count_inner_steps(const struct cached_walk *walk, const uintptr_t *addresses, size_t count,
                                  const struct interpreter *python)
{
    size_t outer = count, steps = 0;

    while (outer && interpreter_owns(python, addresses[outer - 1]))
        outer--;
    for (size_t frame = 1; frame <= outer && steps < walk->count; steps++)
        frame += frame < count && (walk->steps[steps] & VALUE_MASK) == addresses[frame];
    return steps;
}

__attribute__((noinline)) static struct native_stack unwind_afresh(struct stack_cache *cache,
                                                                   struct cache *rules,
                                                                   const struct interpreter *python,
                                                                   struct caller from, uint64_t key)
{
    uintptr_t addresses[MOST_FRAMES];
    struct unwind_log log;
    size_t count = unwind(rules, from, addresses, ARRAY_SIZE(addresses), &log);
    uint64_t hash = hash_bytes(0, addresses, count * sizeof *addresses);
    struct cached_walk *walk = log.is_whole ? remember(cache, key, from, &log, hash) : NULL;

    if (walk)
        walk->inner_count = count_inner_steps(walk, addresses, count, python);
    return (struct native_stack){hash, walk};
}

struct native_stack stack_cache_find(struct stack_cache *cache, struct cache *rules,
                                     const struct interpreter *python, struct caller from)
{
    uint32_t epoch = loader_epoch();
    uint64_t key = start_key(from);

    if (unlikely(cache->starts.epoch != epoch)) {
        forget_all(cache);
        cache->starts.epoch = epoch;
    }

    const struct cached_walk *walk = follow(cache, from, &key);
    return likely(walk) ? (struct native_stack){walk->hash, walk}
                        : unwind_afresh(cache, rules, python, from, key);
}
