#include "analyzer/model/order/unknown_calls.h"

#include "analyzer/model/objects/handles.h"
#include "analyzer/model/order/host_functions.h"
#include "analyzer/model/order/ordering.h"

void count_unmodelled(struct model *model, const struct step *step)
{
    void *api = GUINT_TO_POINTER(step->site.api);
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(model->gaps.unmodelled, api));

    g_hash_table_insert(model->gaps.unmodelled, api, GSIZE_TO_POINTER(count + 1));
}

/* False if it is no live stream. */
static bool may_hold(struct model *model, const struct step *step, struct stream *stream)
{
    if (!stream || state_of(&stream->lifetime) != ALIVE)
        return false;
    queue_unknown_wait(model, stream, step->site);
    stream_publish(stream);
    return true;
}

/* It may hold the streams among its arguments, or else a default one; any, if the trace has no arguments. */
void note_unknown_call(struct model *model, const struct step *step)
{
    const uint64_t *words = (const void *)step->call->tail;
    size_t count = step->call->tail_size / sizeof *words;
    bool names_a_stream = false;

    count_unmodelled(model, step);
    model->unmodelled = (struct moment){step->site, model->now};
    for (size_t i = 0; i < count; i++)
        names_a_stream |= may_hold(model, step, find_stream(model, words[i]));
    for (size_t i = 0; !count && i < table_capacity(&model->streams); i++)
        may_hold(model, step, model->streams.slots[i].value);
    if (names_a_stream || !step->context)
        return;
    may_hold(model, step, step->context->legacy);
    for (unsigned i = 0; i < step->thread->default_streams->len; i++)
        may_hold(model, step, step->thread->default_streams->pdata[i]);
}
