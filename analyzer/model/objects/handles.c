#include "analyzer/model/objects/handles.h"

#include "analyzer/model/objects/timelines.h"
#include "analyzer/read/call.h"

static void leave_queue(struct tombstone *tombstone)
{
    if (tombstone->queue)
        g_queue_unlink(tombstone->queue, &tombstone->link);
}

static void free_stream(void *data)
{
    struct stream *stream = data;

    leave_queue(&stream->tombstone);
    clock_clear(&stream->clock);
    g_free(stream);
}

static void free_event(void *data)
{
    struct event *event = data;

    leave_queue(&event->tombstone);
    clock_clear(&event->clock);
    g_free(event);
}

static void free_thread(void *data)
{
    struct thread *thread = data;

    g_ptr_array_unref(thread->default_streams);
    g_free(thread);
}

static void free_context(void *data)
{
    struct context *context = data;

    free_stream(context->legacy);
    g_hash_table_unref(context->peers);
    clock_clear(&context->all);
    clock_clear(&context->blocking);
    clock_clear(&context->barrier.clock);
    g_free(context);
}

void handles_init(struct model *model)
{
    model->contexts = table_new(NULL);
    model->streams = table_new(free_stream);
    model->events = table_new(free_event);
    model->threads = table_new(free_thread);
    model->all_contexts = g_ptr_array_new_with_free_func(free_context);
    model->primary_contexts = g_ptr_array_new();
    model->timelines = g_ptr_array_new_with_free_func(g_free);
    model->idle_timelines = g_ptr_array_new();
}

void handles_clear(struct model *model)
{
    table_clear(&model->contexts);
    table_clear(&model->streams);
    table_clear(&model->events);
    table_clear(&model->threads);
    g_ptr_array_unref(model->all_contexts);
    g_ptr_array_unref(model->primary_contexts);
    g_ptr_array_unref(model->timelines);
    g_ptr_array_unref(model->idle_timelines);
}

/* For an object that no recorded call made. */
static struct lifetime lifetime_in(struct context *context)
{
    return (struct lifetime){.context = context};
}

static struct stream *new_stream(struct model *model, struct lifetime lifetime, enum stream_kind kind)
{
    struct stream *stream = g_new0(struct stream, 1);
    bool is_default = kind == STREAM_LEGACY || kind == STREAM_PER_THREAD;

    stream->lifetime = lifetime;
    stream->label =
        (struct stream_label){lifetime.context, is_default ? 0 : ++model->stream_count, kind, NULL, 0};
    stream->timeline = open_timeline(model);
    stream->may_have_lost_functions = model->horizon && host_function_ends_are_recorded(model);
    return stream;
}

static void end_stream(struct model *model, struct stream *stream, struct site site)
{
    if (!stream->timeline)
        return;
    stream->lifetime.state = RELEASED;
    stream->lifetime.ended = site;
    stream->timeline->history.destroyed = (struct moment){site, model->now};
    close_timeline(model, stream->timeline);
    stream->timeline = NULL;
    clock_clear(&stream->clock);
}

static void keep_ended(struct table *objects, GQueue *ended, struct tombstone *tombstone, uint64_t handle)
{
    *tombstone = (struct tombstone){.link.data = (void *)handle, .queue = ended};
    g_queue_push_tail_link(ended, &tombstone->link);
    if (ended->length > MOST_ENDED_HANDLES)
        table_set(objects, (uint64_t)ended->head->data, NULL);
}

void destroy_stream_of(struct model *model, const struct step *step)
{
    end_stream(model, step->stream, step->site);
    keep_ended(&model->streams, &model->ended_streams, &step->stream->tombstone, step->call->handles.stream);
}

void destroy_event_of(struct model *model, const struct step *step)
{
    step->event->lifetime.state = RELEASED;
    step->event->lifetime.ended = step->site;
    clock_clear(&step->event->clock);
    keep_ended(&model->events, &model->ended_events, &step->event->tombstone, step->call->handles.event);
}

void shrink_context(struct model *model, struct context *context)
{
    end_stream(model, context->legacy, context->lifetime.ended);
    clock_clear(&context->all);
    clock_clear(&context->blocking);
    clock_clear(&context->barrier.clock);
    g_ptr_array_remove(model->primary_contexts, context);
}

struct stream *add_stream(struct model *model, uint64_t handle, struct lifetime lifetime,
                          enum stream_kind kind)
{
    struct stream *stream = table_get(&model->streams, handle);

    if (stream)
        end_stream(model, stream, (struct site){0});
    stream = new_stream(model, lifetime, kind);
    table_set(&model->streams, handle, stream);
    return stream;
}

struct stream *find_stream(const struct model *model, uint64_t handle)
{
    return table_get(&model->streams, handle);
}

struct event *find_event(const struct model *model, uint64_t handle)
{
    return table_get(&model->events, handle);
}

struct event *add_event(struct model *model, uint64_t handle, struct lifetime lifetime)
{
    struct event *event = g_new0(struct event, 1);

    event->lifetime = lifetime;
    table_set(&model->events, handle, event);
    return event;
}

struct context *find_context(const struct model *model, uint64_t handle)
{
    return table_get(&model->contexts, handle);
}

struct context *add_context(struct model *model, uint64_t handle, int device, bool is_primary)
{
    struct context *context = g_new0(struct context, 1);

    g_ptr_array_add(model->all_contexts, context);
    context->number = model->all_contexts->len;
    context->device = device;
    context->is_primary = is_primary;
    if (is_primary)
        g_ptr_array_add(model->primary_contexts, context);
    context->peers = g_hash_table_new(NULL, NULL);
    context->legacy = new_stream(model, lifetime_in(context), STREAM_LEGACY);
    table_set(&model->contexts, handle, context);
    return context;
}

/* One that is so far known only as the parent of a green context is kept under handle 0. */
struct context *add_primary_context(struct model *model, uint64_t handle, int device)
{
    struct context *context = find_context(model, 0);

    if (!context || context->device != device || context->lifetime.state != ALIVE)
        return add_context(model, handle, device, true);
    table_set(&model->contexts, 0, NULL);
    table_set(&model->contexts, handle, context);
    return context;
}

void end_thread(struct model *model, struct thread *thread)
{
    for (unsigned i = 0; i < thread->default_streams->len; i++)
        end_stream(model, thread->default_streams->pdata[i], (struct site){0});
    table_set(&model->threads, thread->id, NULL);
}

static struct thread *thread_for(struct model *model, uint32_t id)
{
    struct thread *thread = table_get(&model->threads, id);

    if (!thread) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){id, .default_streams = g_ptr_array_new_with_free_func(free_stream)};
        table_set(&model->threads, id, thread);
    }
    return thread;
}

/* A primary context comes back under its old handle as soon as something succeeds in it. */
static struct context *current_context(struct model *model, const struct call *call)
{
    const struct trace_context *current = trace_context(model->trace, call->head.context);

    if (!current)
        return NULL;

    struct context *context = find_context(model, current->handle);
    if (context && (context->lifetime.state == ALIVE || current->device < 0 || !call_succeeded(call)))
        return context;
    return current->device < 0 ? NULL : add_primary_context(model, current->handle, current->device);
}

static struct stream *per_thread_stream(struct model *model, struct thread *thread, struct context *context)
{
    for (unsigned i = thread->default_streams->len; i--;) {
        struct stream *stream = thread->default_streams->pdata[i];

        if (stream->lifetime.context == context)
            return stream;
        if (state_of(&stream->lifetime) != ALIVE) {
            end_stream(model, stream, (struct site){0});
            g_ptr_array_remove_index_fast(thread->default_streams, i);
        }
    }

    struct stream *stream = new_stream(model, lifetime_in(context), STREAM_PER_THREAD);
    g_ptr_array_add(thread->default_streams, stream);
    return stream;
}

static struct stream *stream_of(struct model *model, const struct step *step)
{
    uint64_t handle = step->call->handles.stream;

    if (handle > TRACE_STREAM_PER_THREAD)
        return find_stream(model, handle);
    if (!step->context)
        return NULL;
    if (handle == TRACE_STREAM_PER_THREAD || (!handle && step_has(step, TRACE_CALL_PER_THREAD)))
        return per_thread_stream(model, step->thread, step->context);
    return step->context->legacy;
}

void resolve_step(struct model *model, const struct call *call, struct step *step)
{
    step->call = call;
    step->site = site_of(call);
    step->replay = (struct moment){0};
    step->measurement = NULL;
    step->thread = thread_for(model, call->head.thread);
    step->context = current_context(model, call);
    step->stream = call_uses_stream(call) ? stream_of(model, step) : NULL;
    step->event = op_is(call->head.record.op, OP_USES_EVENT) ? find_event(model, call->handles.event) : NULL;
    if (step->stream && step->stream->label.number && !step->stream->label.first_stack &&
        op_is(call->head.record.op, OP_TAKES_TURN | OP_QUEUES_WORK))
        step->stream->label.first_stack = call->head.stack;
    if (step->stream && (call->names.stream || step->stream->label.name))
        step->stream->label.name = trace_name(model->trace, call->names.stream);
}

struct lifetime lifetime_from(const struct step *step)
{
    return (struct lifetime){.context = root_of(step->context),
                             .made = step->site,
                             .maker_chose_device = step_has(step, TRACE_CALL_CHOSE_DEVICE)};
}

/* Taken for blocking: that adds order, and so can hide a race but never invent one. */
void adopt_unknown_handles(struct model *model, struct step *step)
{
    const struct call *call = step->call;

    if (call_uses_stream(call) && !(step->stream && state_of(&step->stream->lifetime) == ALIVE)) {
        bool can_adopt = call->handles.stream > TRACE_STREAM_PER_THREAD && step->context;

        step->stream =
            can_adopt ? add_stream(model, call->handles.stream, lifetime_in(step->context), STREAM_BLOCKING)
                      : NULL;
    }
    if (op_is(call->head.record.op, OP_USES_EVENT) &&
        !(step->event && state_of(&step->event->lifetime) == ALIVE))
        step->event = add_event(model, call->handles.event, lifetime_in(step->context));
}
