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
    struct selector *selector;
    uint64_t calls;
    GHashTable *latest;  /* snapshots, by thread: a call may return long after it began */
    GHashTable *records; /* snapshots, by event handle: the wait may be far from the record */

    /* Of the call that the model is stepping through. */
    struct call_snapshot *current; /* NULL if it is not wanted, or has no effect */
    const struct graph *graph;     /* that it launches, or NULL */
    tick began;
};

static uint64_t bytes_of(const struct call *call)
{
    enum trace_op op = call->head.record.op;

    if (op == TRACE_OP_COPY || op == TRACE_OP_MEMSET)
        return call->copy.width * call->copy.height * call->copy.depth;
    return op == TRACE_OP_ALLOCATE ? call->memory.size : 0;
}

static struct call_snapshot *take_snapshot(const struct collector *collector, const struct step *step)
{
    struct call_snapshot *snapshot = call_snapshot_new(step->site);

    snapshot->is_seen = true;
    snapshot->calls_before = collector->calls;
    snapshot->op = step_op(step);
    snapshot->bytes = bytes_of(step->call);
    if (snapshot->op == TRACE_OP_COPY)
        memcpy(snapshot->found, step->call->copy.found, sizeof snapshot->found);
    if (snapshot->op == TRACE_OP_SET_DEVICE)
        snapshot->device = step->call->handles.device;
    if (step->stream)
        snapshot->stream = step->stream->label;
    return snapshot;
}

static void note_event(struct collector *collector, const struct step *step, struct call_snapshot *snapshot)
{
    void *handle = GSIZE_TO_POINTER(step->call->handles.event);
    struct call_snapshot *record = g_hash_table_lookup(collector->records, handle);
    enum trace_op op = step_op(step);

    if (op == TRACE_OP_EVENT_RECORD)
        g_hash_table_insert(collector->records, handle, call_snapshot_ref(snapshot));
    else if ((op == TRACE_OP_STREAM_WAIT || op == TRACE_OP_EVENT_SYNC || op == TRACE_OP_EVENT_QUERY) &&
             record && step->event && state_of(&step->event->lifetime) == ALIVE &&
             site_rank(&record->site) == site_rank(&step->event->recorded.site))
        snapshot->record = step->event->fires_at_start ? NULL : call_snapshot_ref(record);
}

static struct call_snapshot *begin_snapshot(struct collector *collector, const struct step *step)
{
    const struct call *call = step->call;
    struct call_snapshot *snapshot = take_snapshot(collector, step);

    snapshot->exit = call->head.span ? call_exit(call) : 0;
    snapshot->result = call->head.result;
    snapshot->is_captured = step_has(step, TRACE_CALL_CAPTURED);
    if (step->event)
        snapshot->event =
            step->event->lifetime.made.stamp ? step->event->lifetime.made.stamp : ~call->handles.event;
    g_hash_table_insert(collector->latest, GUINT_TO_POINTER(step->site.thread), snapshot);
    if (!call_succeeded(call) || snapshot->is_captured)
        return snapshot;

    note_event(collector, step, snapshot);
    collector->current = snapshot;
    if (snapshot->op == TRACE_OP_GRAPH_LAUNCH)
        collector->graph = find_graph(collector->model, call->handles.object);
    collector->began = collector->model->now;
    return snapshot;
}

static void on_call(void *data, const struct step *step)
{
    struct collector *collector = data;
    enum trace_op op = step_op(step);

    if (step->call->head.entry <= collector->model->horizon)
        return;

    if (selector_advance(collector->selector, step->site.stamp))
        selector_offer(collector->selector, begin_snapshot(collector, step));
    else if (op == TRACE_OP_EVENT_RECORD)
        begin_snapshot(collector, step);
    if (op == TRACE_OP_EVENT_DESTROY)
        g_hash_table_remove(collector->records, GSIZE_TO_POINTER(step->call->handles.event));
    collector->calls += is_program_call(op);
}

static void on_entered(void *data, const struct step *step)
{
    struct collector *collector = data;
    struct call_snapshot *snapshot = collector->current;

    if (snapshot && op_is(snapshot->op, OP_TAKES_TURN) && step->stream) {
        snapshot->is_queued = true;
        snapshot->stream = step->stream->label;
        snapshot->follows = stretches_of(&step->stream->clock, 0);
        snapshot->own = stretches_of(&step->stream->clock, collector->began);
        snapshot->node_count = collector->graph ? collector->graph->nodes->len : 0;
    }
    if (step_op(step) == TRACE_OP_THREAD_EXIT)
        g_hash_table_remove(collector->latest, GUINT_TO_POINTER(step->site.thread));
    collector->current = NULL;
    collector->graph = NULL;
}

static struct call_snapshot *snapshot_of(const struct collector *collector, const struct call *call)
{
    struct call_snapshot *snapshot =
        g_hash_table_lookup(collector->latest, GUINT_TO_POINTER(call->head.thread));

    return snapshot && snapshot->site.stamp == call->head.entry ? snapshot : NULL;
}

static void note_queued(struct call_snapshot *snapshot, const struct operation *operation,
                        const struct clock *clock)
{
    if (snapshot->is_queued)
        return;
    snapshot->is_queued = true;
    snapshot->stream = operation->stream;
    snapshot->follows = stretches_of(clock, 0);
    snapshot->own = stretches_of(clock, operation->tick - 1);
}

static void on_operation(void *data, const struct step *step, struct operation *operation)
{
    struct collector *collector = data;
    struct call_snapshot *snapshot;

    if (!operation->replay.tick) {
        if ((snapshot = snapshot_of(collector, step->call)))
            note_queued(snapshot, operation, &step->stream->clock);
    } else if (collector->graph && step->site.node && selector_wants_node(collector->selector, &step->site)) {
        const struct node *node = collector->graph->nodes->pdata[step->site.node - 1];

        snapshot = take_snapshot(collector, step);
        note_queued(snapshot, operation, &node->clock);
        selector_offer(collector->selector, snapshot);
        call_snapshot_unref(snapshot);
    }
}

static void on_completion(void *collector, const struct call *wait, const struct clock *clock)
{
    struct call_snapshot *snapshot = snapshot_of(collector, wait);

    if (snapshot && !snapshot->awaits)
        snapshot->awaits = stretches_of(clock, 0);
}

static void on_usual_completion(void *collector, const struct call *wait, const struct clock *clock)
{
    struct call_snapshot *snapshot = snapshot_of(collector, wait);

    if (snapshot && !snapshot->usually_awaits)
        snapshot->usually_awaits = stretches_of(clock, 0);
}

static void watch_trace(struct collector *collector, struct trace *trace)
{
    bool has_more = true;

    while (has_more && !selector_is_complete(collector->selector))
        has_more = model_advance(collector->model, trace, CALLS_AT_A_TIME);
    selector_advance(collector->selector, UINT64_MAX);
    for (const struct call *call; has_more && (call = trace_next(trace));)
        collector->calls += is_program_call(call->head.record.op);
}

void collect_diagrams(struct loaded_trace *loaded, struct analysis *analysis)
{
    if (!analysis->findings->len)
        return;

    struct collector collector = {
        .selector = selector_new(analysis->findings),
        .latest = g_hash_table_new_full(NULL, NULL, NULL, call_snapshot_unref),
        .records = g_hash_table_new_full(NULL, NULL, NULL, call_snapshot_unref),
    };
    struct observer observer = {.data = &collector,
                                .call = on_call,
                                .entered = on_entered,
                                .operation = on_operation,
                                .completion = on_completion,
                                .usual_completion = on_usual_completion};

    loaded_trace_collect_measurements(loaded);
    collector.model = loaded_trace_begin_pass(loaded, observer);
    watch_trace(&collector, loaded->trace);

    analysis->diagrams = g_ptr_array_new_with_free_func(diagram_free);
    for (unsigned i = 0; i < analysis->findings->len; i++)
        g_ptr_array_add(analysis->diagrams, lay_out_diagram(selection_of(collector.selector, i),
                                                            collector.model->horizon, collector.calls));
    g_hash_table_unref(collector.records);
    g_hash_table_unref(collector.latest);
    selector_free(collector.selector);
    model_free(collector.model);
}
