#include "analyzer/diagram/call_snapshot.h"

struct call_snapshot *call_snapshot_new(struct site site)
{
    struct call_snapshot *snapshot = g_rc_box_new0(struct call_snapshot);

    snapshot->site = site;
    return snapshot;
}

struct call_snapshot *call_snapshot_ref(struct call_snapshot *snapshot)
{
    return g_rc_box_acquire(snapshot);
}

static void clear_snapshot(void *data)
{
    struct call_snapshot *snapshot = data;

    g_clear_pointer(&snapshot->record, call_snapshot_unref);
    g_clear_pointer(&snapshot->own, g_array_unref);
    g_clear_pointer(&snapshot->follows, g_array_unref);
    g_clear_pointer(&snapshot->awaits, g_array_unref);
    g_clear_pointer(&snapshot->usually_awaits, g_array_unref);
}

void call_snapshot_unref(void *snapshot)
{
    g_rc_box_release_full(snapshot, clear_snapshot);
}

GArray *stretches_of(const struct clock *clock, tick after)
{
    GArray *stretches = NULL;

    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);
        struct stretch stretch = {entry->timeline, MAX(after, entry->timeline->done), entry->tick};

        if (stretch.until <= stretch.after)
            continue;
        if (!stretches)
            stretches = g_array_new(false, false, sizeof stretch);
        g_array_append_val(stretches, stretch);
    }
    return stretches;
}

static bool holds_end_of(const GArray *stretches, const struct stretch *work)
{
    for (unsigned i = 0; stretches && i < stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);

        if (stretch->timeline == work->timeline && stretch->after < work->until &&
            work->until <= stretch->until)
            return true;
    }
    return false;
}

bool stretches_hold(const GArray *stretches, const struct call_snapshot *snapshot)
{
    for (unsigned i = 0; snapshot->own && i < snapshot->own->len; i++)
        if (!holds_end_of(stretches, &g_array_index(snapshot->own, struct stretch, i)))
            return false;
    return snapshot->own;
}

bool on_one_stream(const struct call_snapshot *a, const struct call_snapshot *b)
{
    return a->stream.context && a->stream.context == b->stream.context && a->stream.kind == b->stream.kind &&
           a->stream.number == b->stream.number &&
           (a->stream.kind != STREAM_PER_THREAD || a->site.thread == b->site.thread);
}

bool is_program_call(enum trace_op op)
{
    return !op_is(op, OP_RECORDERS_OWN | OP_DESCRIBES_GRAPH);
}
