#include "analyzer/model/objects/sparse_vector.h"

#include <string.h>

/* Up to this width, looking each entry up beats a merge. */
enum {
    NARROW = 4
};

static unsigned position(const struct tick_vector *ticks, const struct timeline *timeline)
{
    unsigned low = 0, high = ticks->count;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (ticks->entries[middle].timeline->index < timeline->index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ticks_prune(struct tick_vector *ticks)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < ticks->count; i++)
        if (entry_is_unfinished(&ticks->entries[i]))
            ticks->entries[kept++] = ticks->entries[i];
    ticks->count = kept;
}

/* With a quarter to spare, so that pruning and growing are both rare. */
static void make_room(struct tick_vector *ticks, unsigned more)
{
    unsigned wanted = ticks->count + more + (ticks->count + more) / 4 + 1;

    if (wanted > ticks->capacity) {
        ticks->capacity = wanted + wanted / 4;
        ticks->entries = g_renew(struct clock_entry, ticks->entries, ticks->capacity);
    }
}

static void advance_by_search(struct tick_vector *ticks, struct timeline *timeline, tick tick)
{
    unsigned at = ticks->advanced = position(ticks, timeline);

    if (at < ticks->count && ticks->entries[at].timeline == timeline) {
        ticks->entries[at].tick = MAX(ticks->entries[at].tick, tick);
        return;
    }
    if (ticks->count == ticks->capacity) {
        ticks_prune(ticks);
        make_room(ticks, 1);
        at = ticks->advanced = position(ticks, timeline);
    }
    memmove(&ticks->entries[at + 1], &ticks->entries[at], (ticks->count++ - at) * sizeof *ticks->entries);
    ticks->entries[at] = (struct clock_entry){timeline, tick};
}

void ticks_advance(struct tick_vector *ticks, struct timeline *timeline, tick tick)
{
    if (ticks->advanced < ticks->count && ticks->entries[ticks->advanced].timeline == timeline)
        ticks->entries[ticks->advanced].tick = MAX(ticks->entries[ticks->advanced].tick, tick);
    else if (tick > timeline->done)
        advance_by_search(ticks, timeline, tick);
}

/* Advances the entries that both have. Gives the number of unfinished ones that only `other` has. */
static unsigned join_common(struct tick_vector *ticks, const struct tick_vector *other)
{
    unsigned at = 0, missing = 0;

    for (unsigned i = 0; i < other->count; i++) {
        const struct clock_entry *entry = &other->entries[i];

        while (at < ticks->count && ticks->entries[at].timeline->index < entry->timeline->index)
            at++;
        if (at < ticks->count && ticks->entries[at].timeline == entry->timeline)
            ticks->entries[at].tick = MAX(ticks->entries[at].tick, entry->tick);
        else
            missing += entry_is_unfinished(entry);
    }
    return missing;
}

/* From the back, in place. */
static void merge_missing(struct tick_vector *ticks, const struct tick_vector *other, unsigned missing)
{
    unsigned left = ticks->count;

    make_room(ticks, missing);
    ticks->count += missing;
    for (unsigned i = other->count; missing && i--;) {
        const struct clock_entry *entry = &other->entries[i];

        for (; left && ticks->entries[left - 1].timeline->index > entry->timeline->index; left--)
            ticks->entries[left - 1 + missing] = ticks->entries[left - 1];
        if (entry_is_unfinished(entry) && !(left && ticks->entries[left - 1].timeline == entry->timeline))
            ticks->entries[left + --missing] = *entry;
    }
}

void ticks_join(struct tick_vector *ticks, const struct tick_vector *other)
{
    if (other->count <= NARROW || other->count < ticks->count / NARROW / NARROW) {
        for (unsigned i = 0; i < other->count; i++)
            ticks_advance(ticks, other->entries[i].timeline, other->entries[i].tick);
        return;
    }
    ticks_prune(ticks);
    merge_missing(ticks, other, join_common(ticks, other));
}

void ticks_copy(struct tick_vector *ticks, const struct tick_vector *other)
{
    ticks->count = 0;
    if (other->count > ticks->capacity)
        make_room(ticks, other->count);
    for (unsigned i = 0; i < other->count; i++)
        if (entry_is_unfinished(&other->entries[i]))
            ticks->entries[ticks->count++] = other->entries[i];
}

tick ticks_know(const struct tick_vector *ticks, const struct timeline *timeline)
{
    unsigned at = position(ticks, timeline);
    bool listed = at < ticks->count && ticks->entries[at].timeline == timeline;

    return MAX(timeline->done, listed ? ticks->entries[at].tick : 0);
}

void ticks_drop_known(struct tick_vector *ticks, const struct tick_vector *other)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < ticks->count; i++)
        if (ticks->entries[i].tick > ticks_know(other, ticks->entries[i].timeline))
            ticks->entries[kept++] = ticks->entries[i];
    ticks->count = kept;
}
