#include "analyzer/model/clock.h"

#include <string.h>

/* Up to this width, looking each entry up beats a merge. */
enum {
    NARROW = 4
};

void clock_clear(struct clock *clock)
{
    g_free(clock->entries);
    *clock = (struct clock){0};
}

static unsigned position(const struct clock *clock, const struct timeline *timeline)
{
    unsigned low = 0, high = clock->count;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (clock->entries[middle].timeline->index < timeline->index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_unfinished(const struct clock_entry *entry)
{
    return entry->tick > entry->timeline->done;
}

void clock_prune(struct clock *clock)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < clock->count; i++)
        if (is_unfinished(&clock->entries[i]))
            clock->entries[kept++] = clock->entries[i];
    clock->count = kept;
}

/* With a quarter to spare, so that pruning and growing are both rare. */
static void make_room(struct clock *clock, unsigned more)
{
    unsigned wanted = clock->count + more + (clock->count + more) / 4 + 1;

    if (wanted > clock->capacity) {
        clock->capacity = wanted + wanted / 4;
        clock->entries = g_renew(struct clock_entry, clock->entries, clock->capacity);
    }
}

void clock_advance_slowly(struct clock *clock, struct timeline *timeline, tick tick)
{
    unsigned at = clock->advanced = position(clock, timeline);

    if (at < clock->count && clock->entries[at].timeline == timeline) {
        clock->entries[at].tick = MAX(clock->entries[at].tick, tick);
        return;
    }
    if (clock->count == clock->capacity) {
        clock_prune(clock);
        make_room(clock, 1);
        at = clock->advanced = position(clock, timeline);
    }
    memmove(&clock->entries[at + 1], &clock->entries[at], (clock->count++ - at) * sizeof *clock->entries);
    clock->entries[at] = (struct clock_entry){timeline, tick};
}

/* Advances the entries that both have. Gives the number of unfinished ones that only `other` has. */
static unsigned join_shared(struct clock *clock, const struct clock *other)
{
    unsigned at = 0, missing = 0;

    for (unsigned i = 0; i < other->count; i++) {
        const struct clock_entry *entry = &other->entries[i];

        while (at < clock->count && clock->entries[at].timeline->index < entry->timeline->index)
            at++;
        if (at < clock->count && clock->entries[at].timeline == entry->timeline)
            clock->entries[at].tick = MAX(clock->entries[at].tick, entry->tick);
        else
            missing += is_unfinished(entry);
    }
    return missing;
}

/* From the back, in place. */
static void merge_missing(struct clock *clock, const struct clock *other, unsigned missing)
{
    unsigned left = clock->count;

    make_room(clock, missing);
    clock->count += missing;
    for (unsigned i = other->count; missing && i--;) {
        const struct clock_entry *entry = &other->entries[i];

        for (; left && clock->entries[left - 1].timeline->index > entry->timeline->index; left--)
            clock->entries[left - 1 + missing] = clock->entries[left - 1];
        if (is_unfinished(entry) && !(left && clock->entries[left - 1].timeline == entry->timeline))
            clock->entries[left + --missing] = *entry;
    }
}

void clock_join(struct clock *clock, const struct clock *other)
{
    if (clock == other)
        return;
    if (other->count <= NARROW || other->count < clock->count / NARROW / NARROW) {
        for (unsigned i = 0; i < other->count; i++)
            clock_advance(clock, other->entries[i].timeline, other->entries[i].tick);
        return;
    }
    clock_prune(clock);
    merge_missing(clock, other, join_shared(clock, other));
}

void clock_copy(struct clock *clock, const struct clock *other)
{
    clock->count = 0;
    if (other->count > clock->capacity)
        make_room(clock, other->count);
    for (unsigned i = 0; i < other->count; i++)
        if (is_unfinished(&other->entries[i]))
            clock->entries[clock->count++] = other->entries[i];
}

tick clock_knows(const struct clock *clock, const struct timeline *timeline)
{
    unsigned at = position(clock, timeline);
    bool listed = at < clock->count && clock->entries[at].timeline == timeline;

    return MAX(timeline->done, listed ? clock->entries[at].tick : 0);
}

bool clock_is_complete(const struct clock *clock)
{
    for (unsigned i = 0; i < clock->count; i++)
        if (is_unfinished(&clock->entries[i]))
            return false;
    return true;
}

bool clock_holds_gate(const struct clock *clock)
{
    for (unsigned i = 0; i < clock->count; i++)
        if (clock->entries[i].timeline->is_gate && is_unfinished(&clock->entries[i]))
            return true;
    return false;
}
