#include "analyzer/kernel/sass/graph.h"

enum {
    MOST_NODES = 1 << 18,
    MOST_EDGES = 1 << 20,
    DEEPEST_CALL = 8,
    RETURN_ADDRESS_REACH = 512, /* instructions between setting a return address and the call */
    NO_INSTRUCTION = G_MAXINT,
};

/* `caller` is the node of the call that led here. */
struct place {
    unsigned index, caller;
};

enum mark {
    MARK_JUMP_TARGET = 1 << 0,
    MARK_FUNCTION = 1 << 1,
};

struct builder {
    const struct instruction *code;
    unsigned length;
    uint8_t *marks;
    GArray *nodes, *places, *edges;
    GHashTable *known;
    bool has_doubtful_calls;
};

static unsigned index_at(const struct builder *builder, uint64_t address)
{
    uint64_t index = (address - builder->code[0].address) / INSTRUCTION_BYTES;

    return index < builder->length && builder->code[index].address == address ? index : NO_INSTRUCTION;
}

static unsigned target_of(const struct builder *builder, const struct instruction *jump)
{
    const struct operand *last = &jump->sources[MAX(jump->source_count, 1) - 1];

    return last->kind == OPERAND_INTEGER ? index_at(builder, last->number) : NO_INSTRUCTION;
}

static uint32_t offset_after(unsigned index)
{
    return (index + 1) * INSTRUCTION_BYTES;
}

/* The compiler also uses CALL as a plain jump, and then sets no return address. */
static bool expects_return(const struct builder *builder, unsigned call)
{
    for (unsigned i = call; i-- > 0 && call - i < RETURN_ADDRESS_REACH;) {
        const struct instruction *earlier = &builder->code[i];
        const struct operand *last = &earlier->sources[MAX(earlier->source_count, 1) - 1];

        if (earlier->result_count && last->kind == OPERAND_INTEGER && last->number == offset_after(call))
            return true;
    }
    return false;
}

static struct place place_of(const struct builder *builder, unsigned node)
{
    return g_array_index(builder->places, struct place, node);
}

static unsigned node_at(struct builder *builder, struct place place)
{
    gpointer key = GSIZE_TO_POINTER((uint64_t)place.caller * builder->length + place.index);
    unsigned id = place.index < builder->length ? GPOINTER_TO_UINT(g_hash_table_lookup(builder->known, key))
                                                : NODE_NOWHERE;

    if (id || place.index >= builder->length || builder->nodes->len >= MOST_NODES)
        return id;

    struct node node = {.instruction = &builder->code[place.index]};
    g_hash_table_insert(builder->known, key, GUINT_TO_POINTER(builder->nodes->len));
    g_array_append_val(builder->nodes, node);
    g_array_append_val(builder->places, place);
    return builder->nodes->len - 1;
}

static void add_edge(struct builder *builder, unsigned index, unsigned caller)
{
    unsigned node = node_at(builder, (struct place){index, caller});

    g_array_append_val(builder->edges, node);
}

static unsigned call_depth(const struct builder *builder, unsigned caller)
{
    unsigned depth = 0;

    for (; caller; caller = place_of(builder, caller).caller)
        depth++;
    return depth;
}

/* The table is not in the code, so every block that nothing else leads to is a candidate. */
static void add_table_edges(struct builder *builder, struct place place)
{
    add_edge(builder, place.index + 1, place.caller);
    for (unsigned i = place.index + 2; i < builder->length && !(builder->marks[i] & MARK_FUNCTION); i++) {
        const struct instruction *before = &builder->code[i - 1];

        if (builder->edges->len >= MOST_EDGES) {
            add_edge(builder, NO_INSTRUCTION, 0);
            break;
        }
        if (before->operation == OP_BRANCH && target_of(builder, before) == i - 1)
            break; /* only padding follows */
        if (!builder->marks[i] && before->operation != OP_CALL && !instruction_falls_through(before))
            add_edge(builder, i, place.caller);
    }
}

static void add_edges(struct builder *builder, unsigned id)
{
    struct place place = place_of(builder, id), caller = place_of(builder, place.caller);
    const struct instruction *instruction = &builder->code[place.index];
    unsigned first_edge = builder->edges->len, target = target_of(builder, instruction);

    add_edge(builder,
             instruction_falls_through(instruction)
                 ? index_at(builder, instruction->address + INSTRUCTION_BYTES)
                 : NO_INSTRUCTION,
             place.caller);
    bool is_call = instruction->operation == OP_CALL && expects_return(builder, place.index);
    builder->has_doubtful_calls |= instruction->operation == OP_CALL && !is_call && place.caller;
    if (is_call)
        add_edge(builder, call_depth(builder, id) <= DEEPEST_CALL ? target : NO_INSTRUCTION, id);
    else if (instruction->operation == OP_CALL || instruction->operation == OP_BRANCH)
        add_edge(builder, target, place.caller);
    else if (instruction->operation == OP_RETURN)
        add_edge(builder, place.caller ? caller.index + 1 : NO_INSTRUCTION, caller.caller);
    else if (instruction->operation == OP_TABLE_BRANCH)
        add_table_edges(builder, place);
    else if (instruction->operation == OP_UNKNOWN_JUMP)
        add_edge(builder, NO_INSTRUCTION, 0);

    struct node *node = &g_array_index(builder->nodes, struct node, id);
    node->first_edge = first_edge;
    node->edge_count = builder->edges->len - first_edge;
    node->return_offset = offset_after(caller.index);
}

static void mark_targets(struct builder *builder)
{
    for (unsigned i = 0; i < builder->length; i++) {
        const struct instruction *instruction = &builder->code[i];
        unsigned target = target_of(builder, instruction);

        if (target == NO_INSTRUCTION)
            continue;
        if (instruction->operation == OP_CALL && expects_return(builder, i))
            builder->marks[target] |= MARK_FUNCTION;
        else if (instruction->operation >= OP_BRANCH || instruction->operation == OP_NOTHING)
            builder->marks[target] |= MARK_JUMP_TARGET;
    }
}

struct graph *graph_new(GArray *nodes, GArray *edges)
{
    struct graph *graph = g_new0(struct graph, 1);

    graph->count = nodes->len;
    graph->nodes = (struct node *)g_array_free(nodes, FALSE);
    graph->edges = (unsigned *)g_array_free(edges, FALSE);
    graph_order(graph);
    return graph;
}

bool graph_may_lose_track(const struct graph *graph, const struct node *node)
{
    for (unsigned edge = !instruction_falls_through(node->instruction); edge < node->edge_count; edge++)
        if (graph_successor(graph, node, edge) == NODE_NOWHERE)
            return true;
    return node->instruction->operation == OP_TABLE_BRANCH;
}

struct graph *graph_build(const GArray *instructions)
{
    struct builder builder = {
        .code = (const struct instruction *)instructions->data,
        .length = instructions->len,
        .marks = g_malloc0(instructions->len),
        .nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct node)), NODE_ENTRY),
        .places = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct place)), NODE_ENTRY),
        .edges = g_array_new(FALSE, FALSE, sizeof(unsigned)),
        .known = g_hash_table_new(NULL, NULL),
    };

    mark_targets(&builder);
    for (unsigned id = node_at(&builder, (struct place){0}); id < builder.nodes->len; id++)
        add_edges(&builder, id);
    g_array_unref(builder.places);
    g_hash_table_unref(builder.known);
    g_free(builder.marks);

    struct graph *graph = graph_new(builder.nodes, builder.edges);
    graph->has_doubtful_calls = builder.has_doubtful_calls;
    return graph;
}

void graph_free(struct graph *graph)
{
    g_free(graph->nodes);
    g_free(graph->edges);
    g_free(graph->sources);
    g_free(graph);
}
