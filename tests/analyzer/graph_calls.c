#include "tests/analyzer/graph_calls.h"

#include "analyzer/read/call.h"

#define INSTANTIATE "cuGraphInstantiate"

enum {
    GRAPH = 0x300
};

/* Nodes are listed under the name of the call that defined their graph. */
static uint16_t listing_api;

void instantiate_graph(void)
{
    listing_api =
        with_handles(INSTANTIATE, TRACE_OP_GRAPH_DEFINE, (struct trace_handles){.object = GRAPH})->head.api;
}

void as_node(enum test_node node, struct call *action)
{
    size_t fixed_size = sizeof action->head + payload_size(action->head.record.op);
    GByteArray *bytes = g_byte_array_new();

    action->head.record.words = (fixed_size + action->tail_size) / 8;
    g_byte_array_append(bytes, (const guint8 *)action, fixed_size);
    g_byte_array_append(bytes, action->tail, action->tail_size);
    action->head.record.op = TRACE_OP_GRAPH_NODE;
    action->head.api = listing_api;
    action->head.flags &= ~TRACE_CALL_ASYNC;
    action->part = (struct trace_graph_part){.graph = GRAPH, .node = node};
    action->tail_size = bytes->len;
    action->tail = g_byte_array_free(bytes, false);
}

struct call *add_edge(enum test_node from, enum test_node to)
{
    struct call *call = add_call(INSTANTIATE, TRACE_OP_GRAPH_EDGES, 0);
    uint64_t edge[] = {from, to};

    call->part.graph = GRAPH;
    call->tail = g_memdup2(edge, sizeof edge);
    call->tail_size = sizeof edge;
    return call;
}

struct call *on_graph(enum trace_op op, uint64_t node)
{
    return with_handles("cuGraphExecUpdate", op, (struct trace_handles){.object = GRAPH, .event = node});
}

struct call *launch_graph(uint64_t stream)
{
    struct call *call = on_stream("cuGraphLaunch", TRACE_OP_GRAPH_LAUNCH, stream, 0);

    call->handles.object = GRAPH;
    return call;
}
