#include "preload/writer/launch_delta.h"

#include "preload/arch/x86_64/cpu.h"
#include "preload/ring/ring.h"
#include "preload/state/define.h"

#include <stdlib.h>

enum {
    FEW_DIFFERENCES = 4, /* a step counter, a seed, a moved tensor */
    /* A few large patterns stay in the processor's caches, and one for each layer of a model would not. */
    BYTES_PER_FURTHER_DIFFERENCE = 128,
    RECENT_PATTERNS = 8,
    CACHE_LINE = 64,
    MOST_PER_KERNEL = 1024,
    /* Definitions are never recycled, so patterns take a bounded part of the ring. */
    MOST_BYTES = 8 << 20,
    RING_PARTS = 16,
};

typedef aliased_word word;

struct pattern {
    uint32_t id;
    uint32_t size;
    uint32_t tolerance; /* how many differences it takes where it is expected */
    uint32_t ordinal;   /* among its kernel's */
    uint32_t next_size;
    struct pattern *older;  /* of the same kernel */
    struct pattern *next;   /* what followed it last time: programs loop */
    struct pattern *listed; /* the one made before it, by any thread */
    word words[];
};

struct search {
    const word *words;
    size_t size;
    struct pattern *expected;
    struct pattern *best;
    size_t differences; /* from the best; at first, as many as would save nothing */
    uint16_t *places, *spare_places;
};

static uint64_t defined_bytes;

/* Patterns are never freed. LeakSanitizer does not look in workspaces, so they are reached from here. */
__attribute__((used)) static struct pattern *all_patterns;

/* Lists the words that differ, and returns how many there are, or `limit` if there are that many. */
static inline size_t list_differences(const word *a, const word *b, size_t count, uint16_t *places,
                                      size_t limit)
{
    size_t found = 0, at = 0;

    for (; at + COMPARED_WORDS <= count; at += COMPARED_WORDS) {
        for (unsigned bits = differing_words(a + at, b + at); unlikely(bits); bits &= bits - 1) {
            if (found == limit)
                return limit;
            places[found++] = at + __builtin_ctz(bits);
        }
    }
    for (; at < count && found < limit; at++)
        if (a[at] != b[at])
            places[found++] = at;
    return found;
}

static uint32_t usual_tolerance(size_t size)
{
    return FEW_DIFFERENCES + size / BYTES_PER_FURTHER_DIFFERENCE;
}

/* True once the search has found one that is close enough. */
static bool consider(struct search *search, struct pattern *pattern)
{
    uint16_t *places = search->spare_places;

    if (!pattern || pattern->size != search->size || pattern == search->best)
        return false;

    size_t differences = list_differences(search->words, pattern->words, search->size / sizeof(word), places,
                                          search->differences);
    if (differences == search->differences)
        return false;
    search->best = pattern;
    search->differences = differences;
    search->spare_places = search->places;
    search->places = places;
    return differences <= (pattern == search->expected ? pattern->tolerance : usual_tolerance(search->size));
}

static bool claim_room(size_t size)
{
    uint64_t share = ring_size_limit() / RING_PARTS;
    uint64_t most = share < MOST_BYTES ? share : MOST_BYTES;

    return load_relaxed(&defined_bytes) + size <= most &&
           __atomic_add_fetch(&defined_bytes, size, __ATOMIC_RELAXED) <= most;
}

/*
 * An optimizer's launch has a new scalar for each tensor at every step, and no pattern would fit it
 * better. So each one that replaces another at the same place in the loop is more tolerant.
 */
static uint32_t next_tolerance(const struct search *search)
{
    const size_t kernel = offsetof(struct trace_launch, kernel) / sizeof(word);
    const struct pattern *replaced = search->expected;

    if (!replaced || replaced->words[kernel] != search->words[kernel])
        return usual_tolerance(search->size);
    return replaced->tolerance < search->size / sizeof(word) ? 2 * replaced->tolerance : replaced->tolerance;
}

static struct pattern *new_pattern(const struct search *search, struct pattern *older)
{
    uint32_t ordinal = older ? older->ordinal + 1 : 0;
    struct trace_pattern head = {0};

    if (ordinal == MOST_PER_KERNEL || !claim_room(sizeof(struct pattern) + search->size))
        return NULL;

    uint32_t id = define(TRACE_PATTERN, &head, sizeof head, search->words, search->size);
    struct pattern *pattern = id ? malloc(sizeof *pattern + search->size) : NULL;
    if (pattern) {
        *pattern = (struct pattern){id, search->size, next_tolerance(search), ordinal, .older = older};
        memcpy(pattern->words, search->words, search->size);
        pattern->listed = __atomic_exchange_n(&all_patterns, pattern, __ATOMIC_RELAXED);
    }
    return pattern;
}

static struct pattern *find_known(struct patterns *patterns, uint64_t key)
{
    return (struct pattern *)cache_find(&patterns->known, key)->value;
}

/* The remainder by 4 tells the kinds of key apart. */
static uint64_t newest_key(uint32_t kernel)
{
    return 4 * (uint64_t)kernel + 4;
}

static uint64_t last_used_key(uint32_t kernel)
{
    return 4 * (uint64_t)kernel + 2;
}

static void search_by_content(struct patterns *patterns, struct search *search, uint32_t kernel)
{
    uint64_t by_content = hash_bytes(0, search->words, search->size) | 1, by_kernel = newest_key(kernel);

    if (consider(search, find_known(patterns, by_content)))
        return;

    struct pattern *newest = find_known(patterns, by_kernel), *recent = newest;
    for (unsigned i = 0; recent && i < RECENT_PATTERNS; i++, recent = recent->older)
        if (consider(search, recent))
            return;

    struct pattern *fresh = new_pattern(search, newest);
    if (!fresh)
        return;
    cache_add(&patterns->known, by_content, (uintptr_t)fresh);
    cache_add(&patterns->known, by_kernel, (uintptr_t)fresh);
    search->best = fresh;
    search->differences = 0;
}

static void search_further(struct patterns *patterns, struct search *search, uint32_t kernel)
{
    if (consider(search, find_known(patterns, last_used_key(kernel))))
        return;
    search_by_content(patterns, search, kernel);
    cache_add(&patterns->known, last_used_key(kernel), (uintptr_t)search->best);
}

/* A framework runs enough code between two launches to push every pattern out of the caches. */
static void prefetch_next(const struct pattern *pattern)
{
    for (size_t at = 0; pattern->next && at < sizeof *pattern + pattern->next_size; at += CACHE_LINE)
        __builtin_prefetch((const char *)pattern->next + at, 0, 2);
}

struct match patterns_match(struct patterns *patterns, const struct trace_launch *launch, size_t size)
{
    struct pattern *previous = patterns->last_used;
    struct search search = {(const word *)launch,
                            size,
                            previous ? previous->next : NULL,
                            .differences = (size - sizeof(struct trace_patched)) / sizeof(struct trace_patch),
                            patterns->places[0],
                            patterns->places[1]};

    if (unlikely(!consider(&search, search.expected)))
        search_further(patterns, &search, launch->kernel);
    if (previous) {
        previous->next = search.best;
        previous->next_size = size;
    }
    if (search.best && search.best->next != search.best)
        prefetch_next(search.best);
    patterns->last_used = search.best;
    return (struct match){search.best, search.differences, search.places};
}

void match_write(struct match match, const struct trace_launch *launch, struct trace_patched *payload)
{
    const word *words = (const word *)launch;

    payload->pattern = match.pattern->id;
    payload->patch_count = match.differences;
    for (size_t i = 0; i < match.differences; i++)
        payload->patches[i] = (struct trace_patch){match.places[i], words[match.places[i]]};
}
