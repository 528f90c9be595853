/* The order in which to follow paths so that they meet again early. It affects precision only. */
#include "analyzer/kernel/sass/graph.h"

enum {
    MOST_LOOP_VISITS = 1 << 24
};

struct search {
    struct graph *graph;
    unsigned *marks, *stack;
    unsigned mark, visits;
};

static void reverse_edges(struct graph *graph)
{
    unsigned total = 0;

    for (unsigned id = NODE_ENTRY; id < graph->count; id++)
        for (unsigned edge = 0; edge < graph->nodes[id].edge_count; edge++)
            graph->nodes[graph_successor(graph, &graph->nodes[id], edge)].predecessors++;
    for (unsigned id = 0; id < graph->count; id++)
        graph->nodes[id].first_source = total += graph->nodes[id].predecessors;
    graph->sources = g_new(unsigned, total);
    for (unsigned id = NODE_ENTRY; id < graph->count; id++)
        for (unsigned edge = 0; edge < graph->nodes[id].edge_count; edge++)
            graph->sources[--graph->nodes[graph_successor(graph, &graph->nodes[id], edge)].first_source] = id;
    graph->nodes[NODE_ENTRY].predecessors++;
    for (unsigned id = NODE_ENTRY + 1; id < graph->count; id++)
        if (graph->nodes[id].predecessors == 1)
            graph->nodes[id].sole_predecessor = graph->sources[graph->nodes[id].first_source];
}

/* The successor to rank last: the one in the fewest loops, or else the later in the code. */
static unsigned next_unvisited(const struct search *search, const struct node *node)
{
    const struct graph *graph = search->graph;
    unsigned best = NODE_NOWHERE;

    for (unsigned edge = 0; edge < node->edge_count; edge++) {
        unsigned id = graph_successor(graph, node, edge);

        if (id && search->marks[id] != search->mark &&
            (!best || graph->nodes[id].depth <= graph->nodes[best].depth))
            best = id;
    }
    return best;
}

static void rank_in_reverse_postorder(struct search *search)
{
    unsigned height = 0, rank = search->graph->count;

    search->stack[height++] = NODE_ENTRY;
    search->marks[NODE_ENTRY] = ++search->mark;
    while (height) {
        struct node *node = &search->graph->nodes[search->stack[height - 1]];
        unsigned next = next_unvisited(search, node);

        if (next) {
            search->marks[next] = search->mark;
            search->stack[height++] = next;
        } else {
            node->rank = --rank;
            height--;
        }
    }
}

/* Walks back from the edges that return to `head`, and adds `deepen` to the depth of what it meets. */
static void visit_loop(struct search *search, unsigned head, unsigned deepen)
{
    struct node *nodes = search->graph->nodes;
    unsigned height = 0;

    nodes[head].loop_end = 0;
    search->marks[head] = ++search->mark;
    search->stack[height++] = head;
    while (height && search->visits < MOST_LOOP_VISITS) {
        unsigned id = search->stack[--height];

        for (unsigned i = 0; i < nodes[id].predecessors - (id == NODE_ENTRY); i++, search->visits++) {
            unsigned source = search->graph->sources[nodes[id].first_source + i];

            if (nodes[source].rank < nodes[head].rank)
                continue;
            nodes[head].loop_end = MAX(nodes[head].loop_end, nodes[source].rank);
            if (search->marks[source] != search->mark) {
                search->marks[source] = search->mark;
                search->stack[height++] = source;
            }
        }
        if (nodes[head].loop_end)
            nodes[id].depth += deepen;
    }
}

static bool has_one_successor(const struct graph *graph, const struct node *node)
{
    return node->edge_count == 1 || (node->edge_count == 2 && !graph_successor(graph, node, 0));
}

static void mark_fatal_path(struct graph *graph, struct node *node)
{
    while (!node->may_be_fatal) {
        struct node *before = &graph->nodes[node->sole_predecessor];

        node->may_be_fatal = true;
        if (has_one_successor(graph, before))
            node = before;
    }
}

void graph_order(struct graph *graph)
{
    struct search search = {
        .graph = graph, .marks = g_new0(unsigned, graph->count), .stack = g_new(unsigned, graph->count)};

    reverse_edges(graph);
    /* The first pass finds the loops, and the second keeps each one together. */
    for (unsigned pass = 0; pass < 2; pass++) {
        rank_in_reverse_postorder(&search);
        for (unsigned id = NODE_ENTRY; id < graph->count; id++)
            visit_loop(&search, id, pass == 0);
    }
    for (struct node *node = graph->nodes + NODE_ENTRY; node < graph->nodes + graph->count; node++)
        if (node->instruction->operation == OP_TRAP || node->instruction->operation == OP_EXTERNAL_CALL)
            mark_fatal_path(graph, node);
    g_free(search.marks);
    g_free(search.stack);
}
