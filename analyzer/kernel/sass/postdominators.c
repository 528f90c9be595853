/* The iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph. */
#include "analyzer/kernel/sass/postdominators.h"

struct search {
    const struct graph *graph;
    unsigned *parents;
    unsigned *numbers; /* the order in which a search from the end met the nodes; 0 for the end itself */
    unsigned *nodes;   /* by number */
    unsigned count;
};

static bool may_end_at(const struct graph *graph, const struct node *node)
{
    enum operation operation = node->instruction->operation;

    return operation == OP_EXIT || operation == OP_TRAP || graph_may_lose_track(graph, node);
}

static void number_node(struct search *search, unsigned id)
{
    if (!search->numbers[id]) {
        search->numbers[id] = search->count;
        search->nodes[search->count++] = id;
    }
}

/* Breadth first, so that a node's postdominators have lower numbers than it has. */
static void number_from_end(struct search *search)
{
    const struct graph *graph = search->graph;

    for (unsigned id = NODE_ENTRY; id < graph->count; id++)
        if (may_end_at(graph, &graph->nodes[id]))
            number_node(search, id);
    for (unsigned done = 1; done < search->count; done++) {
        unsigned id = search->nodes[done];

        for (unsigned i = 0; i < graph->nodes[id].predecessors - (id == NODE_ENTRY); i++)
            number_node(search, graph->sources[graph->nodes[id].first_source + i]);
    }
}

static unsigned common_parent(const struct search *search, unsigned a, unsigned b)
{
    while (a != b) {
        if (search->numbers[a] > search->numbers[b])
            a = search->parents[a];
        else
            b = search->parents[b];
    }
    return a;
}

static unsigned parent_of(const struct search *search, const struct node *node)
{
    unsigned parent = may_end_at(search->graph, node) ? NODE_NOWHERE : NEVER_ENDS;

    for (unsigned edge = 0; edge < node->edge_count; edge++) {
        unsigned next = graph_successor(search->graph, node, edge);

        if (next && !search->numbers[next])
            return NODE_NOWHERE;
        if (next && search->parents[next] != NEVER_ENDS)
            parent = parent == NEVER_ENDS ? next : common_parent(search, parent, next);
    }
    return parent;
}

unsigned *postdominators_find(const struct graph *graph)
{
    unsigned *numbers = g_new0(unsigned, graph->count), *nodes = g_new0(unsigned, graph->count);
    struct search search = {graph, g_new(unsigned, graph->count), numbers, nodes, 1};

    for (unsigned id = 0; id < graph->count; id++)
        search.parents[id] = id ? NEVER_ENDS : NODE_NOWHERE;
    number_from_end(&search);
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned number = 1; number < search.count; number++) {
            unsigned id = nodes[number], parent = parent_of(&search, &graph->nodes[id]);

            changed |= parent != search.parents[id];
            search.parents[id] = parent;
        }
    }
    g_free(numbers);
    g_free(nodes);
    return search.parents;
}
