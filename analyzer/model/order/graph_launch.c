#include "analyzer/model/order/graph_launch.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/objects/graphs.h"
#include "analyzer/model/objects/handles.h"
#include "analyzer/model/order/external_sync.h"
#include "analyzer/model/order/graph_plan.h"
#include "analyzer/model/order/lifetimes.h"
#include "analyzer/model/order/pending.h"
#include "analyzer/model/order/transfers.h"

static void run_event_node(struct model *model, struct step *step, struct node *node)
{
    if (!(step->event = find_event(model, node->action.handles.event)))
        return;
    if (step_op(step) == TRACE_OP_EVENT_RECORD)
        record_event(model, step, &node->clock);
    else
        clock_join(&node->clock, &step->event->clock);
}

/* The driver knew nothing of memory that was made after the listing, as a graph's own always is. */
static void find_operands(struct model *model, struct call *action)
{
    for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(action); operand++) {
        if (action->copy.found[operand] != TRACE_MEMORY_PAGEABLE ||
            !region_is_alive(regions_at(&model->regions, action->copy.address[operand])))
            continue;
        action->copy.found[operand] = TRACE_MEMORY_UNKNOWN;
        action->copy.found[operand] = operand_kind(model, action, operand);
    }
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
        model->gaps.updatable_nodes +=
            node->action.launch.flags & TRACE_LAUNCH_UPDATABLE && !step.measurement;
        pending_add(model, &step, node->timeline, &node->clock);
        break;
    case TRACE_OP_ALLOCATE:
        allocate(model, &step);
        note_made(model, &step);
        pending_add(model, &step, node->timeline, &node->clock);
        break;
    case TRACE_OP_COPY:
    case TRACE_OP_MEMSET:
        find_operands(model, &node->action);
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
        plan_graph(model, graph, &stream->clock);
    if (graph && !graph->is_unknown) {
        model->gaps.programmatic_launches += graph->programmatic_edges;
        run_nodes(model, step, graph, &stream->clock);
    } else {
        model->gaps.unknown_graph_launches++;
        pass_unknown(model, step, &stream->clock);
    }
    if (graph)
        clock_copy(&graph->last_replay, &stream->clock);
    stream_publish(stream);
}

void upload_graph(struct model *model, const struct step *step)
{
    struct graph *graph = find_graph(model, step->call->handles.object);

    if (!step->stream)
        return;
    stream_wait_for(step->stream, graph ? &graph->last_replay : &step->stream->clock);
    if (graph)
        clock_copy(&graph->last_replay, &step->stream->clock);
}
