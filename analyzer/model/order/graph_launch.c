#include "analyzer/model/order/graph_launch.h"

#include "analyzer/model/objects/graphs.h"
#include "analyzer/model/objects/handles.h"
#include "analyzer/model/objects/timelines.h"
#include "analyzer/model/order/external_sync.h"
#include "analyzer/model/order/lifetimes.h"
#include "analyzer/model/order/pending.h"

static void link_nodes(struct graph *graph)
{
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const struct edge *edge = &g_array_index(graph->edges, struct edge, i);
        struct node *from = g_hash_table_lookup(graph->by_handle, (void *)edge->from);
        struct node *to = g_hash_table_lookup(graph->by_handle, (void *)edge->to);

        if (!from || !to) {
            graph->is_unknown = true;
            return;
        }
        g_ptr_array_add(to->before, from);
        g_ptr_array_add(from->after, to);
    }
}

static void sort_nodes(struct graph *graph)
{
    GPtrArray *sorted = g_ptr_array_sized_new(graph->nodes->len);

    for (unsigned i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];

        node->unsorted_before = node->before->len;
        if (!node->unsorted_before)
            g_ptr_array_add(sorted, node);
    }
    for (unsigned i = 0; i < sorted->len; i++) {
        const GPtrArray *after = ((const struct node *)sorted->pdata[i])->after;

        for (unsigned j = 0; j < after->len; j++)
            if (--((struct node *)after->pdata[j])->unsorted_before == 0)
                g_ptr_array_add(sorted, after->pdata[j]);
    }
    graph->is_unknown |= sorted->len < graph->nodes->len;
    g_ptr_array_unref(graph->nodes);
    graph->nodes = sorted;
}

/* Each node passes its timeline on to one of those after it. Replays run in order, so they share these. */
static void assign_timelines(struct model *model, struct graph *graph, const struct clock *start)
{
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];

        if (!node->timeline) {
            struct timeline *inherited = inherit_timeline(model, start);

            node->timeline = inherited ? inherited : open_timeline(model);
            g_ptr_array_add(graph->timelines, node->timeline);
        }
        for (unsigned j = 0; j < node->after->len; j++) {
            struct node *next = node->after->pdata[j];

            if (!next->timeline) {
                next->timeline = node->timeline;
                break;
            }
        }
    }
}

static void plan(struct model *model, struct graph *graph, const struct clock *start)
{
    graph->timelines = g_ptr_array_new();
    link_nodes(graph);
    sort_nodes(graph);
    assign_timelines(model, graph, start);
}

static void run_event_node(struct model *model, struct step *step, struct node *node)
{
    if (!(step->event = find_event(model, node->action.handles.event)))
        return;
    if (step_op(step) == TRACE_OP_EVENT_RECORD)
        record_event(model, step, &node->clock);
    else
        clock_join(&node->clock, &step->event->clock);
}

static void run_node(struct model *model, struct step step, struct node *node, unsigned place)
{
    if (node->action.head.record.op == TRACE_OP_LAUNCH)
        step.measurement = measurement_of(model->measurements, step.call->head.entry, node->handle);
    step.call = &node->action;
    step.site = node->site;
    step.site.stamp = step.replay.site.stamp;
    step.site.node = place;
    step.site.thread = step.replay.site.thread;
    step.site.names.thread = step.replay.site.names.thread;
    step.site.names.stream = step.replay.site.names.stream;
    switch (step_op(&step)) {
    case TRACE_OP_LAUNCH:
        count_launch(model, &node->action.launch);
        pending_add(model, &step, node->timeline, &node->clock);
        break;
    case TRACE_OP_ALLOCATE:
        allocate(model, &step);
        note_made(model, &step);
        /* fall through */
    case TRACE_OP_COPY:
    case TRACE_OP_MEMSET:
        pending_add(model, &step, node->timeline, &node->clock);
        break;
    case TRACE_OP_FREE:
        pending_add(model, &step, node->timeline, &node->clock);
        end_region(model, &step);
        break;
    case TRACE_OP_EVENT_RECORD:
    case TRACE_OP_STREAM_WAIT:
        run_event_node(model, &step, node);
        break;
    case TRACE_OP_SIGNAL:
        signal_completion(&node->clock);
        break;
    case TRACE_OP_AWAIT:
        pass_unknown(model, &step, &node->clock);
        break;
    case TRACE_OP_STREAM_PASS:
        break;
    default:
        model->gaps.unknown_nodes++;
    }
}

static void run_nodes(struct model *model, const struct step *launch, const struct graph *graph,
                      struct clock *clock)
{
    struct step step = *launch;

    step.replay = (struct moment){launch->site, ++model->now};
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];

        clock_copy(&node->clock, node->before->len ? &(struct clock){0} : clock);
        for (unsigned j = 0; j < node->before->len; j++)
            clock_join(&node->clock, &((const struct node *)node->before->pdata[j])->clock);
        if (!node->disabled)
            run_node(model, step, node, i + 1);
    }
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        const struct node *node = graph->nodes->pdata[i];

        if (!node->after->len)
            clock_join(clock, &node->clock);
    }
}

void replay_graph(struct model *model, const struct step *step)
{
    struct graph *graph = find_graph(model, step->call->handles.object);
    struct stream *stream = step->stream;

    if (!stream)
        return;
    stream_wait_for(stream, graph ? &graph->last_replay : &stream->clock);
    if (graph && !graph->timelines)
        plan(model, graph, &stream->clock);
    if (graph && !graph->is_unknown) {
        run_nodes(model, step, graph, &stream->clock);
    } else {
        model->gaps.unknown_graph_launches++;
        pass_unknown(model, step, &stream->clock);
    }
    if (graph)
        clock_copy(&graph->last_replay, &stream->clock);
    stream_publish(stream);
}
