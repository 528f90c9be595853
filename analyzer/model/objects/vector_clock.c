#include "analyzer/model/objects/vector_clock.h"

#include "analyzer/model/objects/sparse_vector.h"

#include <string.h>

enum {
    WIDEST_UNSHARED = 32
};

static void set_snapshot(struct clock *clock, struct snapshot *snapshot)
{
    struct snapshot *old = clock->shared;

    if (snapshot)
        snapshot->references++;
    clock->shared = snapshot;
    if (!old || --old->references)
        return;
    g_rc_box_release(old->line);
    g_free(old->ticks.entries);
    g_free(old);
}

void past_unref(struct past *past)
{
    if (--past->references)
        return;
    set_snapshot(&past->clock, NULL);
    g_free(past);
}

static void drop_past(struct clock *clock)
{
    g_clear_pointer(&clock->past, past_unref);
}

void clock_empty(struct clock *clock)
{
    drop_past(clock);
    clock->own.count = 0;
    set_snapshot(clock, NULL);
}

void clock_clear(struct clock *clock)
{
    clock_empty(clock);
    g_free(clock->own.entries);
    *clock = (struct clock){0};
}

void clock_prune(struct clock *clock)
{
    ticks_prune(&clock->own);
    if (clock->shared && !clock->shared->ticks.count)
        set_snapshot(clock, NULL);
}

void clock_share(struct clock *clock)
{
    clock_prune(clock);
    if (clock->own.count <= WIDEST_UNSHARED)
        return;

    const struct snapshot *old = clock->shared;
    struct snapshot *snapshot = g_new0(struct snapshot, 1);
    if (old)
        ticks_copy(&snapshot->ticks, &old->ticks);
    ticks_join(&snapshot->ticks, &clock->own);
    snapshot->line =
        old && old->generation == *old->line ? g_rc_box_acquire(old->line) : g_rc_box_new0(uint64_t);
    snapshot->generation = ++*snapshot->line;
    clock->own.count = 0;
    set_snapshot(clock, snapshot);
}

struct past *clock_past(struct clock *clock, const struct timeline *timeline)
{
    if (clock->past && clock->past->timeline == timeline)
        return past_ref(clock->past);
    drop_past(clock);
    clock_share(clock);

    unsigned count = clock->own.count;
    struct past *past = g_malloc(sizeof *past + count * sizeof *past->entries);
    *past = (struct past){.clock.own = {past->entries, count, count}, .timeline = timeline, .references = 1};
    if (count)
        memcpy(past->entries, clock->own.entries, count * sizeof *past->entries);
    set_snapshot(&past->clock, clock->shared);
    return past_ref(clock->past = past);
}

void clock_settle(const struct clock *clock)
{
    if (clock->shared)
        ticks_prune(&clock->shared->ticks);
}

void clock_advance(struct clock *clock, struct timeline *timeline, tick tick)
{
    if (clock->past && clock->past->timeline != timeline)
        drop_past(clock);
    ticks_advance(&clock->own, timeline, tick);
}

static bool covers(const struct snapshot *snapshot, const struct snapshot *other)
{
    return !other || (snapshot && snapshot->line == other->line && snapshot->generation >= other->generation);
}

/* Of two unrelated snapshots the wider stays, so that clocks which meet come to share one line. */
static void join_snapshot(struct clock *clock, struct snapshot *other)
{
    struct snapshot *kept = other;

    if (!covers(other, clock->shared)) {
        bool keeps_own = clock->shared->ticks.count > other->ticks.count;
        struct tick_vector rest = {0};

        kept = keeps_own ? clock->shared : other;
        ticks_copy(&rest, keeps_own ? &other->ticks : &clock->shared->ticks);
        ticks_drop_known(&rest, &kept->ticks);
        ticks_join(&clock->own, &rest);
        g_free(rest.entries);
    }
    if (kept != clock->shared)
        ticks_drop_known(&clock->own, &kept->ticks);
    set_snapshot(clock, kept);
}

void clock_join(struct clock *clock, const struct clock *other)
{
    if (clock == other || !clock_width(other))
        return;
    drop_past(clock);
    ticks_join(&clock->own, &other->own);
    if (!covers(clock->shared, other->shared) && other->shared->ticks.count)
        join_snapshot(clock, other->shared);
}

void clock_copy(struct clock *clock, const struct clock *other)
{
    drop_past(clock);
    ticks_copy(&clock->own, &other->own);
    set_snapshot(clock, other->shared);
}

tick clock_knows(const struct clock *clock, const struct timeline *timeline)
{
    tick own = ticks_know(&clock->own, timeline);
    tick shared = clock->shared ? ticks_know(&clock->shared->ticks, timeline) : 0;

    return MAX(own, shared);
}

bool clock_is_complete(const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++)
        if (entry_is_unfinished(clock_entry_at(clock, i)))
            return false;
    return true;
}

bool clock_holds_gate(const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++)
        if (clock_entry_at(clock, i)->timeline->is_gate &&
            !was_awaited(clock_entry_at(clock, i)->timeline, clock_entry_at(clock, i)->tick))
            return true;
    return false;
}
