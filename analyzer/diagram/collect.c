#include "analyzer/diagram/collect.h"

#include "analyzer/diagram/layout.h"
#include "analyzer/model/model.h"
#include "analyzer/model/objects/graphs.h"
#include "analyzer/read/call.h"

#include <string.h>

enum {
    CALLS_AT_A_TIME = 4096
};

struct collector {
    struct model *model;
    struct casts *casts;
    uint64_t calls;
    GHashTable *latest;  /* sightings, by thread: a call may return long after it began */
    GHashTable *records; /* sightings, by event handle: the wait may be far from the record */

    /* Of the call that the model is stepping through. */
    struct sighting *current;  /* NULL if it is not wanted, or has no effect */
    const struct graph *graph; /* that it launches, or NULL */
    tick began;
};

static uint64_t bytes_of(const struct call *call)
{
    enum trace_op op = call->head.record.op;

    if (op == TRACE_OP_COPY || op == TRACE_OP_MEMSET)
        return call->copy.width * call->copy.height * call->copy.depth;
    return op == TRACE_OP_ALLOCATE ? call->memory.size : 0;
}

static struct sighting *sight(const struct collector *collector, const struct step *step)
{
    struct sighting *sighting = sighting_new(step->site);

    sighting->is_seen = true;
    sighting->calls_before = collector->calls;
    sighting->op = step_op(step);
    sighting->bytes = bytes_of(step->call);
    if (sighting->op == TRACE_OP_COPY)
        memcpy(sighting->found, step->call->copy.found, sizeof sighting->found);
    if (sighting->op == TRACE_OP_SET_DEVICE)
        sighting->device = step->call->handles.device;
    if (step->stream)
        sighting->stream = step->stream->label;
    return sighting;
}

static void note_event(struct collector *collector, const struct step *step, struct sighting *sighting)
{
    void *handle = GSIZE_TO_POINTER(step->call->handles.event);
    struct sighting *record = g_hash_table_lookup(collector->records, handle);
    enum trace_op op = step_op(step);

    if (op == TRACE_OP_EVENT_RECORD)
        g_hash_table_insert(collector->records, handle, sighting_ref(sighting));
    else if ((op == TRACE_OP_STREAM_WAIT || op == TRACE_OP_EVENT_SYNC || op == TRACE_OP_EVENT_QUERY) &&
             record && step->event && state_of(&step->event->lifetime) == ALIVE &&
             site_rank(&record->site) == site_rank(&step->event->recorded.site))
        sighting->record = sighting_ref(record);
}

static struct sighting *begin_sighting(struct collector *collector, const struct step *step)
{
    const struct call *call = step->call;
    struct sighting *sighting = sight(collector, step);

    sighting->exit = call->head.span ? call_exit(call) : 0;
    sighting->result = call->head.result;
    sighting->is_captured = step_has(step, TRACE_CALL_CAPTURED);
    if (step->event)
        sighting->event =
            step->event->lifetime.made.stamp ? step->event->lifetime.made.stamp : ~call->handles.event;
    g_hash_table_insert(collector->latest, GUINT_TO_POINTER(step->site.thread), sighting);
    if (!call_succeeded(call) || sighting->is_captured)
        return sighting;

    note_event(collector, step, sighting);
    collector->current = sighting;
    if (sighting->op == TRACE_OP_GRAPH_LAUNCH)
        collector->graph = find_graph(collector->model, call->handles.object);
    collector->began = collector->model->now;
    return sighting;
}

static void on_call(void *data, const struct step *step)
{
    struct collector *collector = data;
    enum trace_op op = step_op(step);

    if (step->call->head.entry <= collector->model->horizon)
        return;

    if (casts_advance(collector->casts, step->site.stamp))
        casts_offer(collector->casts, begin_sighting(collector, step));
    else if (op == TRACE_OP_EVENT_RECORD)
        begin_sighting(collector, step);
    if (op == TRACE_OP_EVENT_DESTROY)
        g_hash_table_remove(collector->records, GSIZE_TO_POINTER(step->call->handles.event));
    collector->calls += is_program_call(op);
}

static void on_entered(void *data, const struct step *step)
{
    struct collector *collector = data;
    struct sighting *sighting = collector->current;

    if (sighting && op_is(sighting->op, OP_TAKES_TURN) && step->stream) {
        sighting->is_queued = true;
        sighting->stream = step->stream->label;
        sighting->follows = stretches_of(&step->stream->clock, 0);
        sighting->own = stretches_of(&step->stream->clock, collector->began);
        sighting->node_count = collector->graph ? collector->graph->nodes->len : 0;
    }
    if (step_op(step) == TRACE_OP_THREAD_EXIT)
        g_hash_table_remove(collector->latest, GUINT_TO_POINTER(step->site.thread));
    collector->current = NULL;
    collector->graph = NULL;
}

static struct sighting *sighting_of(const struct collector *collector, const struct call *call)
{
    struct sighting *sighting = g_hash_table_lookup(collector->latest, GUINT_TO_POINTER(call->head.thread));

    return sighting && sighting->site.stamp == call->head.entry ? sighting : NULL;
}

static void note_queued(struct sighting *sighting, const struct operation *operation,
                        const struct clock *clock)
{
    if (sighting->is_queued)
        return;
    sighting->is_queued = true;
    sighting->stream = operation->stream;
    sighting->follows = stretches_of(clock, 0);
    sighting->own = stretches_of(clock, operation->tick - 1);
}

static void on_operation(void *data, const struct step *step, struct operation *operation)
{
    struct collector *collector = data;
    struct sighting *sighting;

    if (!operation->replay.tick) {
        if ((sighting = sighting_of(collector, step->call)))
            note_queued(sighting, operation, &step->stream->clock);
    } else if (collector->graph && step->site.node && casts_want_node(collector->casts, &step->site)) {
        const struct node *node = collector->graph->nodes->pdata[step->site.node - 1];

        sighting = sight(collector, step);
        note_queued(sighting, operation, &node->clock);
        casts_offer(collector->casts, sighting);
        sighting_unref(sighting);
    }
}

static void on_completion(void *collector, const struct call *wait, const struct clock *clock)
{
    struct sighting *sighting = sighting_of(collector, wait);

    if (sighting && !sighting->awaits)
        sighting->awaits = stretches_of(clock, 0);
}

static void on_usual_completion(void *collector, const struct call *wait, const struct clock *clock)
{
    struct sighting *sighting = sighting_of(collector, wait);

    if (sighting && !sighting->usually_awaits)
        sighting->usually_awaits = stretches_of(clock, 0);
}

static void watch_trace(struct collector *collector, struct trace *trace)
{
    bool has_more = true;

    trace_rewind(trace);
    while (has_more && !casts_are_complete(collector->casts))
        has_more = model_advance(collector->model, trace, CALLS_AT_A_TIME);
    casts_advance(collector->casts, UINT64_MAX);
    for (const struct call *call; has_more && (call = trace_next(trace));)
        collector->calls += is_program_call(call->head.record.op);
}

void collect_scenes(struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels,
                    struct analysis *analysis)
{
    if (!analysis->findings->len)
        return;

    struct measurements *measurements = measurements_collect(trace);
    struct collector collector = {
        .casts = casts_new(analysis->findings),
        .latest = g_hash_table_new_full(NULL, NULL, NULL, sighting_unref),
        .records = g_hash_table_new_full(NULL, NULL, NULL, sighting_unref),
    };
    struct observer observer = {.data = &collector,
                                .call = on_call,
                                .entered = on_entered,
                                .operation = on_operation,
                                .completion = on_completion,
                                .usual_completion = on_usual_completion};

    collector.model = model_new(trace, symbols, kernels, observer);
    collector.model->measurements = measurements;
    watch_trace(&collector, trace);

    analysis->scenes = g_ptr_array_new_with_free_func(scene_free);
    for (unsigned i = 0; i < analysis->findings->len; i++)
        g_ptr_array_add(analysis->scenes, compose_scene(cast_of(collector.casts, i), collector.model->horizon,
                                                        collector.calls));
    g_hash_table_unref(collector.records);
    g_hash_table_unref(collector.latest);
    casts_free(collector.casts);
    model_free(collector.model);
    measurements_free(measurements);
}
