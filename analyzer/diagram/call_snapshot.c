#include "analyzer/diagram/call_snapshot.h"

struct sighting *sighting_new(struct site site)
{
    struct sighting *sighting = g_rc_box_new0(struct sighting);

    sighting->site = site;
    return sighting;
}

struct sighting *sighting_ref(struct sighting *sighting)
{
    return g_rc_box_acquire(sighting);
}

static void clear_sighting(void *data)
{
    struct sighting *sighting = data;

    g_clear_pointer(&sighting->record, sighting_unref);
    g_clear_pointer(&sighting->own, g_array_unref);
    g_clear_pointer(&sighting->follows, g_array_unref);
    g_clear_pointer(&sighting->awaits, g_array_unref);
    g_clear_pointer(&sighting->usually_awaits, g_array_unref);
}

void sighting_unref(void *sighting)
{
    g_rc_box_release_full(sighting, clear_sighting);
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

bool stretches_hold(const GArray *stretches, const struct sighting *sighting)
{
    for (unsigned i = 0; sighting->own && i < sighting->own->len; i++)
        if (!holds_end_of(stretches, &g_array_index(sighting->own, struct stretch, i)))
            return false;
    return sighting->own;
}

bool on_one_stream(const struct sighting *a, const struct sighting *b)
{
    return a->stream.context && a->stream.context == b->stream.context && a->stream.kind == b->stream.kind &&
           a->stream.number == b->stream.number &&
           (a->stream.kind != STREAM_PER_THREAD || a->site.thread == b->site.thread);
}

bool is_program_call(enum trace_op op)
{
    return !op_is(op, OP_RECORDERS_OWN | OP_DESCRIBES_GRAPH);
}
