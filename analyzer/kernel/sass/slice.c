#include "analyzer/kernel/sass/slice.h"

#include "analyzer/kernel/sass/broadcasts.h"
#include "analyzer/kernel/sass/postdominators.h"

enum {
    MOST_VISITS = 1 << 24 /* after so many, everything is kept */
};

struct fact {
    struct register_use use;
    /* Before the instruction, the registers that may hold: */
    struct register_set pointers; /* the upper half of a pointer argument */
    struct register_set shared;   /* something from an atomic or a strong load */
    struct register_set live;     /* something that the slice reads later */
    bool is_needed, stores_pointer;
    uint8_t broadcast;
};

struct slicer {
    const struct graph *graph;
    struct fact *facts;
    unsigned *by_rank, *postdominators, *broadcasters;
    unsigned visits, broadcast_count;
};

static bool may_give_pointer(const struct instruction *instruction, const struct fact *fact)
{
    switch (instruction->operation) {
    case OP_LOAD:
        return instruction->traits & TRAIT_GENERIC;
    case OP_LOAD_CONSTANT:
    case OP_LOAD_LOCAL:
    case OP_STORE_LOCAL:
    case OP_STORE:
    case OP_MOVE:
    case OP_SELECT:
    case OP_ADD:
    case OP_MULTIPLY_ADD:
    case OP_SHIFT_ADD:
    case OP_SHIFT:
    case OP_LOGIC:
    case OP_EXTREME:
    case OP_SHUFFLE:
        for (unsigned i = 0; i < instruction->source_count; i++)
            if (instruction->sources[i].kind == OPERAND_CONSTANT)
                return true;
        return registers_meet(&fact->pointers, &fact->use.read);
    default:
        return false;
    }
}

static bool may_give_shared(const struct instruction *instruction, const struct fact *fact)
{
    return instruction->operation == OP_ATOMIC ||
           (instruction->operation == OP_LOAD && instruction->traits & TRAIT_STRONG) ||
           registers_meet(&fact->shared, &fact->use.read) || registers_meet(&fact->shared, &fact->use.passed);
}

static struct register_set after(struct register_set set, const struct register_use *use, bool is_given)
{
    if (is_given)
        registers_unite(&set, &use->written);
    else if (use->overwrites)
        registers_remove(&set, &use->written);
    return set;
}

static bool flow_forwards(struct slicer *slicer, unsigned id)
{
    static const struct register_set predicates = {{(1 << 2 * PREDICATES) - 1}};
    const struct node *node = &slicer->graph->nodes[id];
    const struct fact *fact = &slicer->facts[id];
    struct register_set pointers =
        after(fact->pointers, &fact->use, may_give_pointer(node->instruction, fact));
    struct register_set shared = after(fact->shared, &fact->use, may_give_shared(node->instruction, fact));
    bool changed = false;

    registers_remove(&pointers, &predicates);
    for (unsigned edge = 0; edge < node->edge_count; edge++, slicer->visits++) {
        unsigned next = graph_successor(slicer->graph, node, edge);
        bool grew = registers_unite(&slicer->facts[next].pointers, &pointers);

        grew |= registers_unite(&slicer->facts[next].shared, &shared);
        changed |= grew && next && slicer->graph->nodes[next].rank <= node->rank;
    }
    return changed;
}

/* Marks an instruction that matters by itself, and settles which of its inputs do. */
static void seed(struct slicer *slicer, unsigned id)
{
    const struct node *node = &slicer->graph->nodes[id];
    const struct instruction *instruction = node->instruction;
    enum operation operation = instruction->operation;
    struct fact *fact = &slicer->facts[id];
    bool is_store = operation == OP_STORE || operation == OP_STORE_SHARED;
    bool passes_shared = registers_meet(&fact->shared, &fact->use.passed);

    fact->stores_pointer =
        is_store && instruction->bytes >= 8 &&
        (instruction->traits & TRAIT_GENERIC || registers_meet(&fact->pointers, &fact->use.passed));
    if (!fact->stores_pointer)
        registers_keep(&fact->use.passed, &fact->shared);
    if (fact->stores_pointer || (operation != OP_STORE && operation != OP_ATOMIC))
        registers_unite(&fact->use.read, &fact->use.passed);

    if (operation == OP_STORE_SHARED)
        fact->is_needed = fact->stores_pointer;
    else if (operation == OP_BARRIER)
        fact->is_needed = passes_shared;
    else if (operation == OP_RETURN)
        fact->is_needed = slicer->graph->has_doubtful_calls;
    else
        fact->is_needed = (operation >= OP_LOAD && operation < OP_BRANCH) || operation == OP_TRAP;
    fact->is_needed |= slicer->postdominators[id] == NEVER_ENDS || graph_may_lose_track(slicer->graph, node);
}

/* True if the way that a jump takes decides whether something in the slice runs. */
static bool controls_slice(struct slicer *slicer, unsigned id)
{
    const struct node *node = &slicer->graph->nodes[id];

    for (unsigned edge = 0; edge < node->edge_count; edge++)
        for (unsigned at = graph_successor(slicer->graph, node, edge); at && at != slicer->postdominators[id];
             at = slicer->postdominators[at], slicer->visits++)
            if (slicer->facts[at].is_needed)
                return true;
    return false;
}

/* A load that matters brings in the store that it may get its value from. */
static void add_broadcast(struct slicer *slicer, unsigned load)
{
    const unsigned pair[] = {slicer->broadcasters[load], load};
    struct fact *store = &slicer->facts[pair[0]];

    if (!store->broadcast && slicer->broadcast_count < MOST_BROADCASTS)
        store->broadcast = ++slicer->broadcast_count;
    for (unsigned i = 0; i < 2 && store->broadcast; i++) {
        struct register_use whole = register_use_of(slicer->graph->nodes[pair[i]].instruction);
        struct fact *fact = &slicer->facts[pair[i]];

        registers_unite(&fact->use.read, &whole.passed);
        fact->broadcast = store->broadcast;
        fact->is_needed = true;
    }
}

static bool flow_backwards(struct slicer *slicer, unsigned id)
{
    const struct node *node = &slicer->graph->nodes[id];
    struct fact *fact = &slicer->facts[id];
    struct register_set live = {0};
    bool was_needed = fact->is_needed;

    for (unsigned edge = 0; edge < node->edge_count; edge++, slicer->visits++)
        registers_unite(&live, &slicer->facts[graph_successor(slicer->graph, node, edge)].live);
    fact->is_needed = was_needed || registers_meet(&live, &fact->use.written) || controls_slice(slicer, id);
    if (fact->is_needed && !was_needed && slicer->broadcasters[id])
        add_broadcast(slicer, id);
    live = after(live, &fact->use, false);
    if (fact->is_needed)
        registers_unite(&live, &fact->use.read);
    return registers_unite(&fact->live, &live) || fact->is_needed != was_needed;
}

static void flow(struct slicer *slicer, bool (*visit)(struct slicer *, unsigned), bool backwards)
{
    unsigned count = slicer->graph->count;

    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned rank = NODE_ENTRY; rank < count && slicer->visits < MOST_VISITS; rank++)
            changed |= visit(slicer, slicer->by_rank[backwards ? count - rank : rank]);
    }
}

struct copier {
    const struct slicer *slicer;
    unsigned *copies;          /* by node of the whole graph; 0 until it is known */
    GArray *originals, *edges; /* by node of the slice */
};

/* The node of the slice that comes first from `id` on. */
static unsigned copy_of(struct copier *copier, unsigned id)
{
    const struct slicer *slicer = copier->slicer;
    unsigned first = id;

    while (first && !copier->copies[first] && !slicer->facts[first].is_needed)
        first = slicer->postdominators[first];
    if (!copier->copies[first]) {
        copier->copies[first] = copier->originals->len;
        g_array_append_val(copier->originals, first);
    }
    for (; id != first; id = slicer->postdominators[id])
        copier->copies[id] = copier->copies[first];
    return copier->copies[first];
}

static struct node copy_node(struct copier *copier, unsigned original)
{
    static const struct instruction end = {.operation = OP_EXIT,
                                           .guard = {.index = ZERO_REGISTER, .kind = OPERAND_PREDICATE}};
    const struct graph *whole = copier->slicer->graph;
    const struct node *node = &whole->nodes[original];
    struct node copy = {.instruction = original ? node->instruction : &end,
                        .first_edge = copier->edges->len,
                        .edge_count = original ? node->edge_count : 1,
                        .return_offset = node->return_offset,
                        .stores_pointer = copier->slicer->facts[original].stores_pointer,
                        .broadcast = copier->slicer->facts[original].broadcast};

    for (unsigned edge = 0; edge < copy.edge_count; edge++) {
        unsigned next = original ? graph_successor(whole, node, edge) : NODE_NOWHERE;

        next = next ? copy_of(copier, next) : NODE_NOWHERE;
        g_array_append_val(copier->edges, next);
    }
    return copy;
}

static struct graph *copy_needed(const struct slicer *slicer)
{
    unsigned *copies = g_new0(unsigned, slicer->graph->count);
    g_autoptr(GArray) originals = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(unsigned)), NODE_ENTRY);
    GArray *nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct node)), NODE_ENTRY);
    struct copier copier = {slicer, copies, originals, g_array_new(FALSE, FALSE, sizeof(unsigned))};

    for (unsigned id = copy_of(&copier, NODE_ENTRY); id < originals->len; id++) {
        struct node node = copy_node(&copier, g_array_index(originals, unsigned, id));

        g_array_append_val(nodes, node);
    }

    struct graph *slice = graph_new(nodes, copier.edges);
    slice->broadcast_count = slicer->broadcast_count;
    g_free(copies);
    return slice;
}

struct graph *graph_slice(const struct graph *whole, struct register_set *read)
{
    struct fact *facts = g_new0(struct fact, whole->count);
    unsigned *by_rank = g_new0(unsigned, whole->count), *postdominators = postdominators_find(whole),
             *broadcasters = broadcasts_find(whole);
    struct slicer slicer = {whole, facts, by_rank, postdominators, broadcasters, 0, 0};

    for (unsigned id = NODE_ENTRY; id < whole->count; id++) {
        facts[id].use = register_use_of(whole->nodes[id].instruction);
        by_rank[whole->nodes[id].rank] = id;
    }
    flow(&slicer, flow_forwards, false);
    for (unsigned id = NODE_ENTRY; id < whole->count; id++)
        seed(&slicer, id);
    flow(&slicer, flow_backwards, true);

    *read = (struct register_set){0};
    for (struct fact *fact = facts + NODE_ENTRY; fact < facts + whole->count; fact++) {
        if (slicer.visits >= MOST_VISITS) {
            fact->is_needed = fact->stores_pointer = true;
            fact->use = register_use_of(whole->nodes[fact - facts].instruction);
            registers_unite(read, &fact->use.passed);
        }
        if (fact->is_needed)
            registers_unite(read, &fact->use.read);
    }

    struct graph *slice = copy_needed(&slicer);
    g_free(facts);
    g_free(by_rank);
    g_free(postdominators);
    g_free(broadcasters);
    return slice;
}
