/* Divides a launch into boxes until each has one path and affine addresses, or the budget is spent. */
#include "analyzer/kernel/program.h"

#include "analyzer/kernel/sass/slice.h"
#include "analyzer/kernel/sass/walk.h"

enum {
    STEP_BUDGET = 500000,
    LEAST_PATIENCE = 10000,
    COARSE_BUDGET = 1000000,
    COARSE_PATIENCE = 2000,
    STEPS_PER_LATTICE = 10, /* what merging one costs later */
    WALKS_FOR_LARGE_BOXES = 128,
};

struct program {
    GArray *instructions;
    struct graph *graph;
    struct layout layout;
    GArray *mentions; /* uint32_t: the offsets in bank 0 that the code names */
    unsigned architecture, parameter_base;
    unsigned flags; /* those that the code alone shows */
};

struct part {
    struct box box;
    bool was_finished; /* as part of a larger box */
};

static unsigned flags_of(const struct graph *graph)
{
    unsigned flags = 0;
    bool may_loop = false;

    for (const struct node *node = graph->nodes + NODE_ENTRY; node < graph->nodes + graph->count; node++) {
        enum operation operation = node->instruction->operation;

        flags |= operation == OP_EXTERNAL_CALL ? FOOTPRINT_CALLS : 0;
        flags |= operation == OP_BULK_COPY || operation == OP_TENSOR_COPY ? FOOTPRINT_BULK_COPIES : 0;
        flags |= node->depth && node->instruction->traits & TRAIT_WAITS ? FOOTPRINT_SLEEPS : 0;
        may_loop |= node->depth || operation == OP_EXTERNAL_CALL || graph_may_lose_track(graph, node);
    }
    return flags | (may_loop ? 0 : FOOTPRINT_NO_LOOPS);
}

static GArray *mentions_in(const GArray *instructions)
{
    GArray *mentions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < instructions->len; i++) {
        const struct instruction *instruction = &g_array_index(instructions, struct instruction, i);

        for (const struct operand *source = instruction->sources;
             source < instruction->sources + instruction->source_count; source++)
            for (uint32_t offset = source->number, done = 0;
                 source->kind == OPERAND_CONSTANT && !source->bank && done < instruction->bytes;
                 done += 8, offset += 8)
                if (g_hash_table_add(seen, GUINT_TO_POINTER(offset)))
                    g_array_append_val(mentions, offset);
    }
    return mentions;
}

struct program *program_parse(const char *text, size_t length, unsigned architecture, unsigned parameter_base)
{
    GArray *instructions = instructions_parse(text, length);

    if (!instructions->len) {
        g_array_unref(instructions);
        return NULL;
    }

    struct program *program = g_new(struct program, 1);
    struct register_set read;
    struct graph *whole = graph_build(instructions), *slice = graph_slice(whole, &read);

    *program =
        (struct program){instructions, slice,          layout_of(slice, &read), mentions_in(instructions),
                         architecture, parameter_base, flags_of(whole)};
    graph_free(whole);
    return program;
}

void program_free(struct program *program)
{
    if (!program)
        return;
    graph_free(program->graph);
    g_array_unref(program->instructions);
    g_array_unref(program->mentions);
    g_free(program);
}

/* Large boxes give the most bytes; after them the first and last threads show where a buffer's use ends. */
static GList *choose_part(const GQueue *parts, unsigned walks)
{
    GList *largest = NULL;
    double most = 0;

    for (GList *link = parts->head; link && walks < WALKS_FOR_LARGE_BOXES; link = link->next) {
        const struct part *part = link->data;

        if (!part->was_finished && box_volume(&part->box) > most) {
            most = box_volume(&part->box);
            largest = link;
        }
    }
    return largest ? largest : walks % 2 ? parts->tail : parts->head;
}

static void split_part(GQueue *parts, GList *link, const struct walk *walk)
{
    const struct part *whole = link->data;
    struct box boxes[2];
    unsigned count = box_split(&whole->box, walk->wanted_split.split, boxes);

    for (unsigned i = 0; i < count; i++) {
        struct part part = {boxes[i], whole->was_finished || walk->finished};

        g_queue_insert_before(parts, link, g_memdup2(&part, sizeof part));
    }
}

/* Walks the parts of a box until the budget is spent. False if some are left. */
static bool explore(struct walker *walker, struct access_set *ledger, const struct box *box, bool is_coarse)
{
    uint64_t steps = 0, budget = is_coarse ? COARSE_BUDGET : STEP_BUDGET;
    struct part everything = {.box = *box};
    GQueue parts = G_QUEUE_INIT;

    ledger->lattice_count = 0;
    g_queue_push_tail(&parts, g_memdup2(&everything, sizeof everything));
    for (unsigned walks = 0; parts.length && steps + ledger->lattice_count * STEPS_PER_LATTICE < budget;
         walks++) {
        GList *link = choose_part(&parts, walks);
        struct walk walk = {.stops_at_boundary = !is_coarse,
                            .stops_at_table = true,
                            .patience =
                                is_coarse ? COARSE_PATIENCE : MAX((budget - steps) / 3, LEAST_PATIENCE)};

        walker_walk(walker, &((struct part *)link->data)->box, &walk);
        steps += walk.steps;

        bool is_final = walk.finished && (is_coarse || !ledger->run.coverage || !walk.wanted_split.knowledge);
        access_set_end_walk(ledger, is_final);
        if (!is_final)
            split_part(&parts, link, &walk);
        g_free(link->data);
        g_queue_delete_link(&parts, link);
    }

    bool is_done = !parts.length;
    g_queue_clear_full(&parts, g_free);
    return is_done;
}

/* Coarser walks, which split only to tell pointers apart or not at all, cover the threads that are left. */
static void explore_launch(struct walker *walker, struct access_set *ledger, const struct box *launch)
{
    if (explore(walker, ledger, launch, false) || explore(walker, ledger, launch, true))
        return;
    walker_walk(walker, launch, &(struct walk){.patience = COARSE_PATIENCE});
    access_set_end_walk(ledger, true);
}

static bool has_threads(const struct trace_launch *launch)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (!launch->block[axis] || !launch->grid[axis])
            return false;
    return true;
}

struct derivation program_derive(struct program *program, const struct trace_kernel *kernel,
                                 const struct trace_launch *launch, const unsigned char *arguments)
{
    struct arguments constants = {.launch = launch,
                                  .bytes = arguments,
                                  .architecture = program->architecture,
                                  .base = program->parameter_base};
    struct box box = box_of_launch(launch->block, launch->grid);
    struct access_set ledger;

    arguments_init(&constants, kernel);
    for (unsigned i = 0; i < program->mentions->len; i++)
        arguments_mention(&constants, g_array_index(program->mentions, uint32_t, i));
    access_set_init(&ledger, &constants, program->graph->count);

    struct walker *walker = walker_new(program->graph, &program->layout, &constants, &ledger);
    if (has_threads(launch))
        explore_launch(walker, &ledger, &box);
    walker_free(walker);

    struct derivation derivation = access_set_derivation(&ledger);
    derivation.footprint->flags |= program->flags;
    access_set_clear(&ledger);
    arguments_clear(&constants);
    return derivation;
}

struct footprint *program_footprint(struct program *program, const struct trace_kernel *kernel,
                                    const struct trace_launch *launch, const unsigned char *arguments)
{
    struct derivation derivation = program_derive(program, kernel, launch, arguments);

    g_array_unref(derivation.anchors);
    g_array_unref(derivation.dependencies);
    return derivation.footprint;
}
