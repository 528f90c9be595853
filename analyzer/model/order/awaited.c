#include "analyzer/model/order/awaited.h"

#include "analyzer/model/objects/handles.h"

/* New work also comes after what the default-stream rules put ahead of it: see stream_catch_up. */
static void add_stream_work(struct awaited *awaited, const struct stream *stream, bool queues_work)
{
    const struct context *context = stream->lifetime.context;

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
    bool is_wait = op_is(op, OP_SYNCHRONIZES | OP_QUERIES);
    bool on_stream = is_wait && op_object(op) == OBJECT_STREAM;
    bool on_event = is_wait && op_object(op) == OBJECT_EVENT;
    bool names_context =
        (op == TRACE_OP_CONTEXT_SYNC || op == TRACE_OP_CONTEXT_DESTROY) && step->call->handles.object;

    awaited->is_certain = is_wait;
    if (on_event && step->event)
        clock_join(&awaited->clock, &step->event->clock);
    else if (step->stream)
        add_stream_work(awaited, step->stream, !on_stream);
    /* Freeing waits for the whole context, and so may loading a kernel at its first launch. */
    if (!on_stream && !on_event && clock_is_complete(&awaited->clock))
        add_context_work(awaited,
                         names_context ? find_context(model, step->call->handles.object) : step->context);
}

void awaited_add_turn(struct awaited *awaited, const struct stream *stream)
{
    add_stream_work(awaited, stream, true);
}

bool stream_waits_for(const struct stream *stream, const struct timeline *timeline, tick tick)
{
    struct awaited awaited = {0};

    add_stream_work(&awaited, stream, true);

    bool waits = tick <= clock_knows(&awaited.clock, timeline);
    clock_clear(&awaited.clock);
    return waits;
}
