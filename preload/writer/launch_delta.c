#include "preload/writer/launch_delta.h"

#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/util/arena.h"

enum {
    FEW_DIFFERENCES = 4, /* a step counter, a seed, a moved tensor */
    /* A few large patterns stay in the processor's caches, and one for each layer of a model would not. */
    BYTES_PER_FURTHER_DIFFERENCE = 128,
    RECENT_PATTERNS = 8,
    PROMPT_SEARCHES = 16, /* enough to learn a short cycle */
    MOST_DOUBLINGS = 32,
    MOST_PER_KERNEL = 1024,
    /* Definitions are never recycled, so patterns take a bounded part of the ring. */
    MOST_BYTES = 8 << 20,
    RING_PARTS = 16,
};

typedef aliased_word word;

struct pattern {
    uint32_t id;
    uint32_t size;
    uint32_t ordinal;      /* among its kernel's */
    struct pattern *older; /* of the same kernel */
    /* A loop over layers launches from one place with several patterns, in turn. */
    struct pattern *next;
    const struct pattern_choice *next_for;
    word words[] __attribute__((aligned(16)));
};

struct search {
    const word *words;
    size_t size;
    struct pattern *best;
    size_t differences; /* from the best; at first, as many as would save nothing */
    uint16_t *places, *spare_places;
};

static uint64_t defined_bytes;

/*
 * Lists the words that differ, and returns how many there are, or `limit` if there are that many. Most blocks
 * have one or none, in no order that a branch could predict. Zeros fill the last block of both.
 */
static inline size_t list_differences(const word *a, const word *b, size_t count, uint16_t *places,
                                      size_t limit)
{
    size_t found = 0;

    for (size_t at = 0; at < count && likely(found < limit); at += COMPARED_WORDS) {
        unsigned bits = differing_words(a + at, b + at);

        do {
            places[found] = at + __builtin_ctz(bits | 1U << COMPARED_WORDS);
            found += bits != 0;
            bits &= bits - 1;
        } while (unlikely(bits));
    }
    return found < limit ? found : limit;
}

static uint32_t tolerance(size_t size)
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
    return differences <= tolerance(search->size);
}

static bool claim_room(size_t size)
{
    uint64_t share = ring_size_limit() / RING_PARTS;
    uint64_t most = share < MOST_BYTES ? share : MOST_BYTES;

    return load_relaxed(&defined_bytes) + size <= most &&
           __atomic_add_fetch(&defined_bytes, size, __ATOMIC_RELAXED) <= most;
}

static struct pattern *new_pattern(const struct search *search, struct pattern *older)
{
    uint32_t ordinal = older ? older->ordinal + 1 : 0;
    struct trace_pattern head = {0};

    if (ordinal == MOST_PER_KERNEL || !claim_room(sizeof(struct pattern) + search->size))
        return NULL;

    uint32_t id = define(TRACE_PATTERN, &head, sizeof head, search->words, search->size);
    struct pattern *pattern = id ? arena_allocate(sizeof *pattern + search->size + LAUNCH_SLACK) : NULL;
    if (pattern) {
        *pattern = (struct pattern){id, search->size, ordinal, .older = older};
        memcpy(pattern->words, search->words, search->size);
    }
    return pattern;
}

static struct pattern *find_known(struct patterns *patterns, uint64_t key)
{
    return (struct pattern *)cache_find(&patterns->known, key)->value;
}

static void search_by_content(struct patterns *patterns, struct search *search, uint32_t kernel)
{
    /* One kind of key is odd, and the other even. */
    uint64_t by_content = hash_bytes(0, search->words, search->size) | 1,
             by_kernel = 2 * (uint64_t)kernel + 2;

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

static void advance(struct pattern_choice *choice, struct pattern *used)
{
    choice->last = used;
    choice->expected = used && used->next_for == choice ? used->next : used;
}

/*
 * An optimizer's launch has a new scalar for each tensor at every step, and no pattern would fit it better.
 * So after a while each search makes the next one wait twice as long.
 */
SELDOM static struct match choose_anew(struct patterns *patterns, struct pattern_choice *choice,
                                       struct search search, uint32_t kernel)
{
    if (!consider(&search, choice->last))
        search_by_content(patterns, &search, kernel);
    if (choice->last) {
        choice->last->next = search.best;
        choice->last->next_for = choice;
    }
    if (choice->searches >= PROMPT_SEARCHES)
        choice->credit = (search.size / sizeof(word)) << (choice->searches - PROMPT_SEARCHES);
    choice->searches += choice->searches < PROMPT_SEARCHES + MOST_DOUBLINGS;
    advance(choice, search.best);
    return (struct match){search.best, search.differences, search.places};
}

struct match patterns_match(struct patterns *patterns, struct pattern_choice *choice,
                            struct trace_launch *launch, size_t size)
{
    const word *words = (const word *)launch;
    struct pattern *expected = choice->expected;
    size_t useless = (size - sizeof(struct trace_patched)) / sizeof(struct trace_patch),
           differences = useless;

    memset((char *)launch + size, 0, LAUNCH_SLACK);
    if (likely(expected && expected->size == size))
        differences =
            list_differences(words, expected->words, size / sizeof(word), patterns->places[0], useless);

    size_t price = differences > tolerance(size) ? differences : 0;
    if (unlikely(differences == useless || price > choice->credit))
        return choose_anew(patterns, choice,
                           (struct search){words, size, differences == useless ? NULL : expected, differences,
                                           patterns->places[0], patterns->places[1]},
                           launch->kernel);
    choice->credit -= price;
    advance(choice, expected);
    return (struct match){expected, differences, patterns->places[0]};
}

void match_write(struct match match, const struct trace_launch *launch, struct trace_patched *payload)
{
    const word *words = (const word *)launch;

    payload->pattern = match.pattern->id;
    payload->patch_count = match.differences;
    for (size_t i = 0; i < match.differences; i++)
        payload->patches[i] = (struct trace_patch){match.places[i], words[match.places[i]]};
}
