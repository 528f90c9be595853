#include "analyzer/model/clock.h"

#include <string.h>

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

static void make_room(struct clock *clock)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < clock->count; i++)
        if (clock->entries[i].tick > clock->entries[i].timeline->done)
            clock->entries[kept++] = clock->entries[i];
    clock->count = kept;
    if (2 * kept >= clock->capacity) {
        clock->capacity = 2 * kept + 2;
        clock->entries = g_renew(struct clock_entry, clock->entries, clock->capacity);
    }
}

void clock_advance(struct clock *clock, struct timeline *timeline, tick tick)
{
    if (tick <= timeline->done)
        return;

    unsigned at = position(clock, timeline);
    if (at < clock->count && clock->entries[at].timeline == timeline) {
        clock->entries[at].tick = MAX(clock->entries[at].tick, tick);
        return;
    }
    if (clock->count == clock->capacity) {
        make_room(clock);
        at = position(clock, timeline);
    }
    memmove(&clock->entries[at + 1], &clock->entries[at], (clock->count++ - at) * sizeof *clock->entries);
    clock->entries[at] = (struct clock_entry){timeline, tick};
}

void clock_join(struct clock *clock, const struct clock *other)
{
    for (unsigned i = 0; i < other->count && clock != other; i++)
        clock_advance(clock, other->entries[i].timeline, other->entries[i].tick);
}

void clock_copy(struct clock *clock, const struct clock *other)
{
    clock->count = 0;
    clock_join(clock, other);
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
        if (clock->entries[i].tick > clock->entries[i].timeline->done)
            return false;
    return true;
}
