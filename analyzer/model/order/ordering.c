#include "analyzer/model/order/ordering.h"

#include "analyzer/model/objects/handles.h"
#include "analyzer/model/objects/timelines.h"
#include "analyzer/model/order/pending.h"
#include "analyzer/model/order/transfers.h"

void stream_catch_up(struct stream *stream)
{
    struct context *context = stream->lifetime.context;

    uint64_t version = context->barrier.version + (context->parent ? context->parent->barrier.version : 0);
    if (stream->barrier_version != version) {
        for (const struct context *outer = context; outer; outer = outer->parent)
            clock_join(&stream->clock, &outer->barrier.clock);
        stream->barrier_version = version;
        stream->has_unpublished = true;
    }
    if (stream->label.kind == STREAM_LEGACY) {
        clock_join(&stream->clock, &context->blocking);
        clock_empty(&context->blocking);
        context->legacy_version++;
    } else if (is_blocking(&stream->label) && stream->legacy_version != context->legacy_version) {
        clock_share(&context->legacy->clock);
        clock_join(&stream->clock, &context->legacy->clock);
        stream->legacy_version = context->legacy_version;
        stream->has_unpublished = true;
    }
}

static void publish(const struct stream *stream, const struct clock *clock)
{
    for (struct context *context = stream->lifetime.context; context; context = context->parent)
        clock_join(&context->all, clock);
    if (is_blocking(&stream->label))
        clock_join(&stream->lifetime.context->blocking, clock);
}

void stream_publish(struct stream *stream)
{
    clock_prune(&stream->clock);
    publish(stream, &stream->clock);
    stream->has_unpublished = false;
}

void stream_wait_for(struct stream *stream, const struct clock *clock)
{
    stream_catch_up(stream);
    clock_join(&stream->clock, clock);
    if (stream->has_unpublished)
        stream_publish(stream);
    else
        publish(stream, clock);
}

/* Clocks stay narrow if a stream with nothing in flight continues the timeline of one that is gone. */
static void inherit_if_idle(struct model *model, struct stream *stream)
{
    struct timeline *own = stream->timeline;
    struct timeline *inherited = own->last <= own->done ? inherit_timeline(model, &stream->clock) : NULL;

    if (!inherited)
        return;
    inherited->history = own->history;
    stream->timeline = inherited;
    close_timeline(model, own);
}

struct operation *stream_queue(struct model *model, const struct step *step)
{
    struct stream *stream = step->stream;

    stream_catch_up(stream);
    inherit_if_idle(model, stream);

    struct operation *operation = pending_add(model, step, stream->timeline, &stream->clock);
    for (struct context *context = stream->lifetime.context; context; context = context->parent)
        clock_advance(&context->all, stream->timeline, operation->tick);
    if (is_blocking(&stream->label))
        clock_advance(&stream->lifetime.context->blocking, stream->timeline, operation->tick);
    return operation;
}

void signal_completion(const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);

        entry->timeline->signalled = MAX(entry->timeline->signalled, entry->tick);
    }
}

void context_wait_for(struct context *context, const struct clock *clock)
{
    clock_join(&context->barrier.clock, clock);
    clock_join(&context->all, clock);
    context->barrier.version++;
}

void record_event(struct model *model, const struct step *step, const struct clock *clock)
{
    clock_copy(&step->event->clock, clock);
    step->event->kernel.timeline = NULL;
    step->event->fires_at_start = false;
    step->event->recorded = (struct moment){step->site, model->now};
    step->event->recorded_on = step->stream ? step->stream->timeline : NULL;
    if (step->event->interprocess)
        signal_completion(clock);
}

/* The launch that makes the record is the stream's last operation, unless that is over already. */
static void record_from_kernel(struct model *model, const struct step *step)
{
    const struct operation *kernel = g_queue_peek_tail(&step->stream->timeline->pending);

    record_event(model, step, kernel ? &kernel->past->clock : &step->stream->clock);
    step->event->fires_at_start = step->call->handles.flags & TRACE_RECORD_AT_KERNEL_START;
    if (!kernel)
        return;
    if (kernel->link.prev)
        clock_advance(&step->event->clock, kernel->timeline,
                      ((const struct operation *)kernel->link.prev->data)->tick);
    else if (kernel->timeline->forgotten)
        clock_advance(&step->event->clock, kernel->timeline, kernel->timeline->forgotten);
    if (step->call->handles.flags & TRACE_RECORD_PROGRAMMATIC)
        step->event->kernel = (struct clock_entry){kernel->timeline, kernel->tick};
}

static void record_on_stream(struct model *model, const struct step *step)
{
    struct stream *stream = step->stream;

    if (step->call->handles.flags & (TRACE_RECORD_AT_KERNEL_START | TRACE_RECORD_PROGRAMMATIC)) {
        record_from_kernel(model, step);
        return;
    }
    stream_catch_up(stream);
    clock_share(&stream->clock);
    record_event(model, step, &stream->clock);
    stream->timeline->history.recorded = step->event->recorded;
}

static void wait_for_event(struct model *model, const struct step *step)
{
    struct timeline_history *history = &step->stream->timeline->history;
    const struct event *event = step->event;
    struct moment now = {step->site, model->now};

    /* The other process's work is not in this trace. A tick of its own tells what comes after that. */
    if (event->interprocess) {
        step->stream->timeline->last = ++model->now;
        clock_advance(&step->stream->clock, step->stream->timeline, model->now);
        step->stream->has_unpublished = true;
    }
    stream_wait_for(step->stream, &event->clock);
    if (event->kernel.timeline) {
        stream_wait_for(step->stream, &(struct clock){.own = {&step->event->kernel, .count = 1}});
        model->gaps.programmatic_launches++;
    }
    if (event->recorded.site.thread) {
        history->wait = now;
        history->awaited = event->recorded_on;
        history->awaited_record = event->recorded;
        history->awaited_start = event->fires_at_start;
    } else if (event->history_known) {
        history->empty_wait = now;
    }
}

void count_launch(struct model *model, const struct trace_launch *launch)
{
    const struct kernel *kernel = trace_kernel(model->trace, launch->kernel);

    model->gaps.launches++;
    model->gaps.programmatic_launches += (launch->flags & TRACE_LAUNCH_PROGRAMMATIC) != 0;
    if (!kernel || kernel->definition->flags & TRACE_KERNEL_NO_LAYOUT ||
        (kernel->definition->parameter_count && !launch->argument_bytes))
        model->gaps.launches_without_arguments++;
}

static void order_on_stream(struct model *model, const struct step *step, struct wait *wait)
{
    struct stream *stream = step->stream;

    switch (step_op(step)) {
    case TRACE_OP_LAUNCH:
        count_launch(model, &step->call->launch);
        stream_queue(model, step);
        break;
    case TRACE_OP_FREE:
        stream_queue(model, step);
        break;
    case TRACE_OP_COPY:
    case TRACE_OP_MEMSET:
        order_transfer(model, step, wait);
        break;
    case TRACE_OP_STREAM_WAIT:
        wait_for_event(model, step);
        break;
    case TRACE_OP_EVENT_RECORD:
        record_on_stream(model, step);
        break;
    case TRACE_OP_STREAM_SYNC:
    case TRACE_OP_STREAM_QUERY:
        /* The legacy stream covers blocking streams even when empty, but not the other way round. */
        wait_for_clock(&wait->guaranteed, &stream->clock);
        if (stream->label.kind == STREAM_LEGACY)
            wait_for_clock(&wait->guaranteed, &stream->lifetime.context->blocking);
        break;
    case TRACE_OP_STREAM_PASS:
    case TRACE_OP_OPAQUE_WORK:
        stream_catch_up(stream);
        stream_publish(stream);
        break;
    default:
        break;
    }
}

static void order_on_context(struct model *model, const struct step *step, struct wait *wait)
{
    uint64_t named = step->call->handles.object;
    struct context *context = named ? find_context(model, named) : step->context;

    if (!context)
        return;
    if (step_op(step) == TRACE_OP_CONTEXT_SYNC)
        wait_for_clock(&wait->guaranteed, &context->all);
    else if (step_op(step) == TRACE_OP_CONTEXT_RECORD)
        record_event(model, step, &context->all);
    else
        context_wait_for(context, &step->event->clock);
}

void order_call(struct model *model, const struct step *step, struct wait *wait)
{
    const struct event *start;

    switch (step_op(step)) {
    case TRACE_OP_CONTEXT_SYNC:
    case TRACE_OP_CONTEXT_RECORD:
    case TRACE_OP_CONTEXT_WAIT:
        order_on_context(model, step, wait);
        break;
    case TRACE_OP_EVENT_SYNC:
    case TRACE_OP_EVENT_QUERY:
        clock_join(&wait->guaranteed, &step->event->clock);
        if (step->event->kernel.timeline)
            clock_advance(&wait->usual, step->event->kernel.timeline, step->event->kernel.tick);
        break;
    case TRACE_OP_EVENT_ELAPSED:
        clock_join(&wait->usual, &step->event->clock);
        if ((start = find_event(model, step->call->handles.object)))
            clock_join(&wait->usual, &start->clock);
        break;
    default:
        if (step->stream)
            order_on_stream(model, step, wait);
    }
}

void wait_for_clock(struct clock *awaited, struct clock *clock)
{
    clock_prune(clock);
    clock_join(awaited, clock);
}

void finish_wait(struct model *model, struct wait *wait, struct site site)
{
    pending_complete(model, &wait->guaranteed);
    note_unpromised_wait(&wait->usual, site, false);
    clock_clear(&wait->guaranteed);
    clock_clear(&wait->usual);
}
