#include "analyzer/model/order/awaited.h"

#include "analyzer/model/objects/handles.h"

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
    if (on_event && step->event)
        clock_join(&awaited->clock, &step->event->clock);
    else if (step->stream)
        add_stream_work(awaited, step->stream, !on_stream);
    /* Freeing waits for the whole context, and so may loading a kernel at its first launch. */
    if (!on_stream && !on_event && clock_is_complete(&awaited->clock))
        add_context_work(awaited,
                         names_context ? find_context(model, step->call->handles.object) : step->context);
}
