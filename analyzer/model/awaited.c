#include "analyzer/model/awaited.h"

#include "analyzer/model/handles.h"

static void add_timeline(struct awaited *awaited, struct timeline *timeline, tick until)
{
    const struct timeline_history *history = timeline ? &timeline->history : NULL;

    awaited->streams[0] = (struct clock_entry){timeline, until};
    if (history && history->wait.tick <= until)
        awaited->streams[1] =
            (struct clock_entry){(struct timeline *)history->awaited, history->awaited_record.tick};
}

/* New work also comes after what the default-stream rules put ahead of it: see stream_catch_up. */
static void add_stream_work(struct awaited *awaited, const struct stream *stream, bool queues_work)
{
    const struct context *context = stream->life.context;

    clock_join(&awaited->clock, &stream->clock);
    if (stream->label.kind == STREAM_LEGACY)
        clock_join(&awaited->clock, &context->blocking);
    if (queues_work && stream->label.kind != STREAM_NON_BLOCKING)
        clock_join(&awaited->clock, &context->legacy->clock);
    for (; queues_work && context; context = context->parent)
        clock_join(&awaited->clock, &context->barrier.clock);
}

static void add_context_work(struct awaited *awaited, const struct context *context)
{
    awaited->context = context;
    if (context)
        clock_join(&awaited->clock, &context->all);
}

void awaited_add(struct awaited *awaited, const struct model *model, const struct step *step)
{
    enum trace_op op = step_op(step);
    bool on_stream = op == TRACE_OP_STREAM_SYNC || op == TRACE_OP_STREAM_QUERY;
    bool on_event = op == TRACE_OP_EVENT_SYNC || op == TRACE_OP_EVENT_QUERY || op == TRACE_OP_EVENT_ELAPSED;
    bool names_context =
        (op == TRACE_OP_CONTEXT_SYNC || op == TRACE_OP_CONTEXT_DESTROY) && step->call->handles.object;

    awaited->is_certain = on_stream || on_event || op == TRACE_OP_CONTEXT_SYNC;
    if (on_event && step->event) {
        clock_join(&awaited->clock, &step->event->clock);
        add_timeline(awaited, (struct timeline *)step->event->recorded_on, step->event->recorded.tick);
    } else if (step->stream) {
        add_stream_work(awaited, step->stream, !on_stream);
        add_timeline(awaited, step->stream->timeline, model->now);
    }
    /* Freeing waits for the whole context, and so may loading a kernel at its first launch. */
    if (!on_stream && !on_event && clock_is_complete(&awaited->clock))
        add_context_work(awaited,
                         names_context ? find_context(model, step->call->handles.object) : step->context);
}

bool awaited_covers(const struct awaited *awaited, const struct context *context, struct clock_entry place)
{
    for (size_t i = 0; i < G_N_ELEMENTS(awaited->streams); i++)
        if (awaited->streams[i].timeline == place.timeline && awaited->streams[i].tick >= place.tick)
            return true;
    return context == awaited->context || clock_knows(&awaited->clock, place.timeline) > place.tick;
}
