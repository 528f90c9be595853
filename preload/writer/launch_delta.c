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
    PLACES_PER_ROUND = 4,
    FEWEST_VARYING = 32, /* that a pattern has room for */
    BYTES_PER_FURTHER_VARYING = 32,
};

typedef aliased_word word;

struct pattern {
    uint32_t id;
    uint32_t size;
    uint16_t ordinal; /* among its kernel's */
    uint16_t varying_count;
    struct pattern *older; /* of the same kernel */
    /* A loop over layers launches from one place with several patterns, in turn. */
    struct pattern *next;
    const struct pattern_choice *next_for;
    /*
     * The words in which launches have differed from it, in order. The rest of the room names the first word
     * of the slack, which never differs. The pattern's own words follow.
     */
    uint16_t varying[] __attribute__((aligned(16)));
};

struct search {
    const word *words;
    size_t size;
    struct pattern *best;
    size_t differences; /* from the best; at first, as many as would save nothing */
    uint16_t *places, *spare_places;
};

static uint64_t defined_bytes;

static size_t varying_room(size_t size)
{
    return (FEWEST_VARYING + size / BYTES_PER_FURTHER_VARYING) & -(16 / sizeof(uint16_t));
}

static word *words_of(const struct pattern *pattern, size_t size)
{
    return (word *)(pattern->varying + varying_room(size));
}

/* With so many differences, a pattern saves nothing. */
static size_t useless(size_t size)
{
    return (size - sizeof(struct trace_patched)) / sizeof(struct trace_patch);
}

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
HOT_CALL static bool consider(struct search *search, struct pattern *pattern)
{
    uint16_t *places = search->spare_places;

    if (!pattern || pattern->size != search->size || pattern == search->best)
        return false;

    size_t differences = list_differences(search->words, words_of(pattern, search->size),
                                          search->size / sizeof(word), places, search->differences);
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

static void set_varying(struct pattern *pattern, const uint16_t *places, size_t count)
{
    pattern->varying_count = count;
    for (size_t i = 0; i < varying_room(pattern->size); i++)
        pattern->varying[i] = i < count ? places[i] : pattern->size / sizeof(word);
}

/* Adds the places of the best match to its pattern's. If there is no room for both, the older ones go. */
static void learn_varying(const struct search *search)
{
    const uint16_t *old = search->best->varying, *old_end = old + search->best->varying_count;
    size_t room = varying_room(search->size), count = 0;
    uint16_t *merged = search->spare_places;

    if (room >= useless(search->size))
        room = useless(search->size) - 1;
    if (search->differences > room)
        return;
    for (size_t i = 0; i < search->differences; i++) {
        while (old < old_end && *old < search->places[i])
            merged[count++] = *old++;
        old += old < old_end && *old == search->places[i];
        merged[count++] = search->places[i];
    }
    while (old < old_end)
        merged[count++] = *old++;
    set_varying(search->best, count <= room ? merged : search->places,
                count <= room ? count : search->differences);
}

static struct pattern *new_pattern(const struct search *search, struct pattern *older)
{
    uint32_t ordinal = older ? older->ordinal + 1 : 0;
    size_t bytes = sizeof(struct pattern) + varying_room(search->size) * sizeof(uint16_t) + search->size;
    struct trace_pattern head = {0};

    if (ordinal == MOST_PER_KERNEL || !claim_room(bytes))
        return NULL;

    uint32_t id = define(TRACE_PATTERN, &head, sizeof head, search->words, search->size);
    struct pattern *pattern = id ? arena_allocate(bytes + LAUNCH_SLACK) : NULL;
    if (pattern) {
        *pattern = (struct pattern){id, search->size, ordinal, .older = older};
        set_varying(pattern, NULL, 0);
        memcpy(words_of(pattern, search->size), search->words, search->size);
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
    choice->expected =
        used ? (struct pattern *)pick(used->next_for == choice, (uintptr_t)used->next, (uintptr_t)used)
             : NULL;
}

/* Whether the site puts up with so many differences once more. */
static bool pay_for(struct pattern_choice *choice, size_t differences, size_t size)
{
    size_t price = pick_if_below(tolerance(size), differences, differences, 0);

    if (unlikely(price > choice->credit))
        return false;
    choice->credit -= price;
    return true;
}

/*
 * An optimizer's launch has a new scalar for each tensor at every step, and no pattern would fit it better.
 * So after a while each search makes the next one wait twice as long.
 */
static void choose_anew(struct patterns *patterns, struct pattern_choice *choice, struct search *search,
                        uint32_t kernel)
{
    if (!consider(search, choice->last))
        search_by_content(patterns, search, kernel);
    if (choice->last) {
        choice->last->next = search->best;
        choice->last->next_for = choice;
    }
    if (choice->searches >= PROMPT_SEARCHES)
        choice->credit = (search->size / sizeof(word)) << (choice->searches - PROMPT_SEARCHES);
    choice->searches += choice->searches < PROMPT_SEARCHES + MOST_DOUBLINGS;
}

static struct trace_patched *shorter_form(struct trace_launch *launch, size_t size)
{
    return (void *)((char *)launch + size + LAUNCH_SLACK);
}

static struct match seal(struct trace_patched *patched, const struct pattern *pattern, size_t count)
{
    patched->pattern = pattern->id;
    patched->patch_count = count;
    memset(patched->patches + count, 0, sizeof(uint64_t));
    return (struct match){patched, trace_padded(sizeof *patched + count * sizeof *patched->patches)};
}

SELDOM static struct match match_by_search(struct patterns *patterns, struct pattern_choice *choice,
                                           struct trace_launch *launch, size_t size)
{
    struct search search = {(const word *)launch, size, NULL, useless(size), patterns->places[0],
                            patterns->places[1]};
    struct trace_patched *patched = shorter_form(launch, size);

    consider(&search, choice->expected);
    if (!search.best || !pay_for(choice, search.differences, size))
        choose_anew(patterns, choice, &search, launch->kernel);
    advance(choice, search.best);
    if (!search.best)
        return (struct match){0};
    learn_varying(&search);
    for (size_t i = 0; i < search.differences; i++)
        patched->patches[i] = (struct trace_patch){search.places[i], search.words[search.places[i]]};
    return seal(patched, search.best, search.differences);
}

/* Looks only at the words that have differed before, and returns how many do now. */
static size_t patch_varying(struct patterns *patterns, const struct pattern *pattern, const word *words,
                            size_t size, struct trace_patch *patches)
{
    const word *known = words_of(pattern, size);
    size_t rounds =
        steady_turns(&patterns->rounds, (pattern->varying_count + PLACES_PER_ROUND - 1) / PLACES_PER_ROUND);
    size_t count = rounds * PLACES_PER_ROUND, room = varying_room(size);
    const uint16_t *end = pattern->varying + pick_lower(count, room);
    size_t found = 0;

    for (const uint16_t *places = pattern->varying; places < end; places += PLACES_PER_ROUND) {
#pragma GCC unroll 4
        for (size_t i = 0; i < PLACES_PER_ROUND; i++) {
            uint16_t at = places[i];
            uint32_t value = words[at];

            patches[found] = (struct trace_patch){at, value};
            found += value != known[at];
        }
    }
    return found;
}

/* A pattern's launches mostly differ from it in the same words, which a count over all words confirms. */
struct match patterns_match(struct patterns *patterns, struct pattern_choice *choice,
                            struct trace_launch *launch, size_t size)
{
    const word *words = (const word *)launch;
    struct trace_patched *patched = shorter_form(launch, size);
    struct pattern *expected = choice->expected;

    clear_counted_words((char *)launch + size);
    if (unlikely(!expected || expected->size != size))
        return match_by_search(patterns, choice, launch, size);

    size_t found = patch_varying(patterns, expected, words, size, patched->patches);
    if (unlikely(found != count_differing_words(words, words_of(expected, size), size / sizeof(word)) ||
                 !pay_for(choice, found, size)))
        return match_by_search(patterns, choice, launch, size);
    advance(choice, expected);
    return seal(patched, expected, found);
}
