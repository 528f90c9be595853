/* Captures and executable graphs. The driver lists a graph's nodes and edges, however it was built. */
#include "preload/cuda/capture.h"
#include "preload/cuda/driver.h"
#include "preload/hooks/encoders.h"
#include "preload/hooks/graph_node.h"
#include "preload/hooks/handles.h"
#include "preload/library/nccl/replay.h"

#include <stdlib.h>

enum {
    EDGES_PER_RECORD = 128
};

struct listing {
    const struct call *call;
    uint64_t graph; /* the executable one */
    uint64_t edge_records;
    enum trace_edge_kind edge_kind;
    size_t edge_count;
    uint64_t edges[EDGES_PER_RECORD][2];
};

static void flush_edges(struct listing *listing)
{
    struct trace_graph_part part = {listing->edge_kind, listing->edge_records++, listing->graph};

    if (listing->edge_count)
        record_graph_part(listing->call, TRACE_OP_GRAPH_EDGES, part, listing->edges,
                          listing->edge_count * sizeof *listing->edges);
    listing->edge_count = 0;
}

static void add_edge_of_kind(struct listing *listing, uint64_t from, uint64_t to, enum trace_edge_kind kind)
{
    if (kind != listing->edge_kind)
        flush_edges(listing);
    listing->edge_kind = kind;
    listing->edges[listing->edge_count][0] = from;
    listing->edges[listing->edge_count][1] = to;
    if (++listing->edge_count == EDGES_PER_RECORD)
        flush_edges(listing);
}

static void add_edge(struct listing *listing, uint64_t from, uint64_t to)
{
    add_edge_of_kind(listing, from, to, TRACE_EDGE_AFTER_END);
}

static enum trace_edge_kind kind_of(const CUgraphEdgeData *edge)
{
    if (edge->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC)
        return TRACE_EDGE_PROGRAMMATIC;
    return edge->from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER ? TRACE_EDGE_AFTER_START
                                                                     : TRACE_EDGE_AFTER_END;
}

static bool is_updatable(CUgraphNode node, CUgraphNodeType type)
{
    CUkernelNodeAttrValue value = {0};

    return type == CU_GRAPH_NODE_TYPE_KERNEL &&
           driver_answers(cuGraphKernelNodeGetAttribute, node,
                          CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) &&
           value.deviceUpdatableKernelNode.deviceUpdatable;
}

/* A child graph is laid out flat, between an added node, one above its handle, and its own node. */
static uint64_t entrance_of(CUgraphNode node)
{
    CUgraphNodeType type;

    return (uintptr_t)node +
           (driver_answers(cuGraphNodeGetType, node, &type) && type == CU_GRAPH_NODE_TYPE_GRAPH);
}

static bool read_node(CUgraphNode node, CUgraphNodeParams *parameters)
{
    if (!driver_answers(cuGraphNodeGetType, node, &parameters->type))
        return false;
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return driver_answers(cuGraphKernelNodeGetParams_v2, node, &parameters->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return driver_answers(cuGraphMemcpyNodeGetParams, node, &parameters->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return driver_answers(cuGraphMemsetNodeGetParams, node, &parameters->memset);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return driver_answers(cuGraphChildGraphNodeGetGraph, node, &parameters->graph.graph);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return driver_answers(cuGraphEventRecordNodeGetEvent, node, &parameters->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return driver_answers(cuGraphEventWaitNodeGetEvent, node, &parameters->eventWait.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return driver_answers(cuGraphMemAllocNodeGetParams, node, &parameters->alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return driver_answers(cuGraphMemFreeNodeGetParams, node, &parameters->free.dptr);
    default:
        return true;
    }
}

static bool list_edges(struct listing *listing, CUgraph graph)
{
    size_t count;

    if (!driver_answers(cuGraphGetEdges_v2, graph, NULL, NULL, NULL, &count))
        return false;
    if (!count)
        return true;

    CUgraphNode *from = calloc(2 * count, sizeof *from), *to = from ? from + count : NULL;
    CUgraphEdgeData *kinds = calloc(count, sizeof *kinds);
    bool listed = from && kinds && driver_answers(cuGraphGetEdges_v2, graph, from, to, kinds, &count);
    for (size_t i = 0; listed && i < count; i++)
        add_edge_of_kind(listing, (uintptr_t)from[i], entrance_of(to[i]), kind_of(&kinds[i]));
    free(kinds);
    free(from);
    return listed;
}

static bool list_graph(struct listing *listing, CUgraph graph, CUgraphNode parent);

static bool list_node(struct listing *listing, CUgraphNode node, CUgraphNode parent)
{
    CUgraphNodeParams parameters = {0};

    if (!read_node(node, &parameters))
        return false;
    replay_add_node(listing->graph,
                    record_node(listing->call, listing->graph, (uintptr_t)node, &parameters,
                                is_updatable(node, parameters.type) ? TRACE_LAUNCH_UPDATABLE : 0));
    if (parent) {
        add_edge(listing, entrance_of(parent), entrance_of(node));
        add_edge(listing, (uintptr_t)node, (uintptr_t)parent);
    }
    if (parameters.type != CU_GRAPH_NODE_TYPE_GRAPH)
        return true;
    record_node(listing->call, listing->graph, entrance_of(node), &parameters, 0);
    add_edge(listing, entrance_of(node), (uintptr_t)node);
    return list_graph(listing, parameters.graph.graph, node);
}

static bool list_graph(struct listing *listing, CUgraph graph, CUgraphNode parent)
{
    size_t count;

    if (!driver_answers(cuGraphGetNodes, graph, NULL, &count))
        return false;
    if (!count)
        return true;

    CUgraphNode *nodes = calloc(count, sizeof *nodes);
    bool listed = nodes && driver_answers(cuGraphGetNodes, graph, nodes, &count);
    for (size_t i = 0; listed && i < count; i++)
        listed = list_node(listing, nodes[i], parent);
    free(nodes);
    return listed && list_edges(listing, graph);
}

static void record_graph(struct call *call)
{
    struct listing listing = {.call = call,
                              .graph = has(call, OUT) ? returned(call, OUT) : argument(call, OBJECT)};

    replay_forget(listing.graph);
    bool listed = list_graph(&listing, pointer_argument(call, GRAPH), NULL);
    struct call change = sequel_of(call, &encode_graph_change);

    flush_edges(&listing);
    set_argument(&change, OBJECT, listing.graph);
    if (!listed)
        record_whole(&change, 0);
}

static void finish_define(struct call *call)
{
    const CUDA_GRAPH_INSTANTIATE_PARAMS *parameters = pointer_argument(call, DESCRIPTION);

    handles_of(call)->flags = parameters ? parameters->flags : argument(call, VALUE_64);
    if (has(call, OUT))
        write_new_object(call);
}

static void begin_capture(struct call *call)
{
    capture_count_open(1);
    write_handles(call);
}

static void end_capture(struct call *call)
{
    (void)call;
    capture_count_open(-1);
}

const struct encoder encode_capture_begin = {TRACE_OP_CAPTURE_BEGIN, .enter = begin_capture};
const struct encoder encode_capture_end = {TRACE_OP_CAPTURE_END, .enter = write_handles,
                                           .leave = end_capture};
const struct encoder encode_node_made = {TRACE_OP_NODE_MADE, .enter = write_handles,
                                         .leave = write_new_object};
const struct encoder encode_graph_define = {TRACE_OP_GRAPH_DEFINE, .enter = write_handles,
                                            .leave = finish_define, .follow = record_graph};
const struct encoder encode_graph_enable = {TRACE_OP_GRAPH_ENABLE, .enter = write_handles};
const struct encoder encode_graph_change = {TRACE_OP_GRAPH_CHANGE, .enter = write_handles};
const struct encoder encode_graph_upload = {TRACE_OP_GRAPH_UPLOAD, .enter = write_handles};
const struct encoder encode_graph_launch = {TRACE_OP_GRAPH_LAUNCH, .enter = write_handles};
const struct encoder encode_graph_destroy = {TRACE_OP_GRAPH_DESTROY, .enter = write_handles};
