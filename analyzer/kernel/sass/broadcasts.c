#include "analyzer/kernel/sass/broadcasts.h"

enum {
    REACH = 128
};

/* Shared memory is only ever named in brackets. */
static bool may_write_shared(const struct instruction *instruction)
{
    enum operation operation = instruction->operation;
    bool is_global =
        (operation == OP_STORE || operation == OP_ATOMIC) && !(instruction->traits & TRAIT_GENERIC);

    if (is_global || operation == OP_LOAD || operation == OP_LOAD_SHARED || operation == OP_LOAD_LOCAL ||
        operation == OP_STORE_LOCAL)
        return false;
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].kind == OPERAND_ADDRESS)
            return true;
    return operation == OP_EXTERNAL_CALL;
}

/* A guarded exit counts too: the threads that stay have one way. */
static unsigned only_successor(const struct graph *graph, const struct node *node)
{
    if (node->edge_count == 2 && !instruction_falls_through(node->instruction))
        return graph_successor(graph, node, 1);
    return node->edge_count == 1 ? graph_successor(graph, node, 0) : NODE_NOWHERE;
}

/* A second operand counts the threads that take part. */
static bool holds_whole_block(const struct instruction *instruction)
{
    return instruction->operation == OP_BARRIER && instruction->traits & TRAIT_SYNCHRONIZES &&
           instruction->source_count == 1 && !instruction_is_guarded(instruction);
}

static void find_loads(const struct graph *graph, unsigned store, unsigned *stores)
{
    bool is_past_barrier = false;

    for (unsigned distance = 0, id = store;
         distance < REACH && (id = only_successor(graph, &graph->nodes[id])); distance++) {
        const struct node *node = &graph->nodes[id];
        const struct instruction *instruction = node->instruction;

        if (node->depth || may_write_shared(instruction) || (is_past_barrier && node->predecessors > 1))
            return;
        if (is_past_barrier && instruction->operation == OP_BARRIER)
            return;
        if (is_past_barrier && instruction->operation == OP_LOAD_SHARED)
            stores[id] = store;
        is_past_barrier |= holds_whole_block(instruction);
    }
}

unsigned *broadcasts_find(const struct graph *graph)
{
    unsigned *stores = g_new0(unsigned, graph->count);

    for (unsigned id = NODE_ENTRY; id < graph->count; id++) {
        const struct node *node = &graph->nodes[id];

        if (node->instruction->operation == OP_STORE_SHARED && node->instruction->bytes <= 8 && !node->depth)
            find_loads(graph, id, stores);
    }
    return stores;
}
