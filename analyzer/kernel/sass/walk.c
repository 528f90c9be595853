/*
 * While every branch is decided, there is one state and its accesses are certain. An undecided branch
 * forks it. The forks advance in the graph's order and are joined where paths meet, until nothing
 * changes. Once a single fork is left and none has exited, every thread gets there: certain again.
 */
#include "analyzer/kernel/sass/walk.h"

#include <string.h>

enum {
    MOST_STEPS_PAST_PATIENCE = 600000,
    MOST_IDLE_STEPS = 20000, /* in loops that touch nothing */
    VALUES_PER_STEP = 16,    /* copying or joining this many takes about as long as an instruction */
};

struct meeting {
    struct value *state;
    candidate_set touched;
    unsigned turn; /* 0 unless it waits to be followed */
};

struct walker {
    struct machine machine;
    struct walk *walk;
    struct meeting *meetings; /* for each node */
    GArray *met, *waiting;    /* node ids */
    GPtrArray *spare_states;
    bool some_exited;
    candidate_set touched_before_exit;
    const struct node *summarized_loop;
};

struct walker *walker_new(const struct graph *graph, const struct layout *layout, struct arguments *arguments,
                          struct access_set *ledger)
{
    struct walker *walker = g_new(struct walker, 1);

    *walker = (struct walker){
        .machine = {.graph = graph,
                    .layout = layout,
                    .arguments = arguments,
                    .ledger = ledger,
                    .state = g_new(struct value, layout->size),
                    .guarded_writes = g_new0(struct guarded_write, layout->size),
                    .write_times = g_new0(uint64_t, layout->size)},
        .meetings = g_new0(struct meeting, graph->count),
        .met = g_array_new(FALSE, FALSE, sizeof(unsigned)),
        .waiting = g_array_new(FALSE, FALSE, sizeof(unsigned)),
        .spare_states = g_ptr_array_new_with_free_func(g_free),
    };
    return walker;
}

void walker_free(struct walker *walker)
{
    g_free(walker->machine.state);
    g_free(walker->machine.guarded_writes);
    g_free(walker->machine.write_times);
    g_free(walker->meetings);
    g_array_unref(walker->met);
    g_array_unref(walker->waiting);
    g_ptr_array_unref(walker->spare_states);
    g_free(walker);
}

static void forget_meetings(struct walker *walker)
{
    for (unsigned i = 0; i < walker->met->len; i++) {
        struct meeting *meeting = &walker->meetings[g_array_index(walker->met, unsigned, i)];

        g_ptr_array_add(walker->spare_states, meeting->state);
        *meeting = (struct meeting){0};
    }
    g_array_set_size(walker->met, 0);
    g_array_set_size(walker->waiting, 0);
    walker->summarized_loop = NULL;
}

static void copy_state(struct machine *machine, struct value *target, const struct value *source)
{
    /* Code that uses no register has no state to point to. */
    if (machine->layout->size)
        memcpy(target, source, machine->layout->size * sizeof *target);
    machine->steps += machine->layout->size / VALUES_PER_STEP / 2;
}

static void note_exit(struct walker *walker, candidate_set touched)
{
    walker->touched_before_exit = walker->some_exited ? walker->touched_before_exit & touched : touched;
    walker->some_exited = true;
}

static void lose_track(struct walker *walker)
{
    walker->machine.ledger->run.coverage |= COVERAGE_LOST;
    note_exit(walker, 0);
}

static bool goes_back(const struct machine *machine, unsigned id)
{
    return machine->graph->nodes[id].rank <= machine->node->rank;
}

/* Leaves the current state at a node, to be followed if it brings anything new. */
static void offer(struct walker *walker, unsigned id)
{
    struct machine *machine = &walker->machine;
    const struct node *node = &machine->graph->nodes[id];
    struct meeting *meeting = &walker->meetings[id];
    GPtrArray *freelist = walker->spare_states;
    bool changed = !meeting->state;

    if (id == NODE_NOWHERE)
        return lose_track(walker);
    if (node->instruction->operation == OP_EXIT && !instruction_falls_through(node->instruction))
        return note_exit(walker, machine->touched);
    if (meeting->state) {
        changed = meeting->touched & ~machine->touched;
        meeting->touched &= machine->touched;
        for (unsigned i = 0; i < machine->layout->size; i++)
            changed |= value_join(&meeting->state[i], &machine->state[i]);
        machine->steps += machine->layout->size / VALUES_PER_STEP;
    } else {
        meeting->state = freelist->len ? g_ptr_array_steal_index_fast(freelist, freelist->len - 1)
                                       : g_new(struct value, machine->layout->size);
        copy_state(machine, meeting->state, machine->state);
        meeting->touched = machine->touched;
        g_array_append_val(walker->met, id);
    }
    if (changed && !meeting->turn) {
        /* A path that may die goes first, and the next round of a loop waits for the rest of this one. */
        meeting->turn = node->may_be_fatal       ? 1
                        : goes_back(machine, id) ? 2 * node->loop_end + 1
                                                 : 2 * node->rank;
        g_array_append_val(walker->waiting, id);
    }
}

/* False if no fork is left. */
static bool resume(struct walker *walker)
{
    struct machine *machine = &walker->machine;
    const unsigned *waiting = (const unsigned *)walker->waiting->data;
    unsigned best = 0;

    if (!walker->waiting->len)
        return false;
    for (unsigned i = 1; i < walker->waiting->len; i++)
        if (walker->meetings[waiting[i]].turn < walker->meetings[waiting[best]].turn)
            best = i;
    machine->steps += walker->waiting->len / VALUES_PER_STEP;

    struct meeting *meeting = &walker->meetings[waiting[best]];
    const struct node *loop = walker->summarized_loop;
    machine->node = &machine->graph->nodes[waiting[best]];
    machine->state_time = machine->time;
    copy_state(machine, machine->state, meeting->state);
    machine->touched = meeting->touched;
    meeting->turn = 0;
    g_array_remove_index_fast(walker->waiting, best);

    machine->certain =
        !walker->waiting->len && !walker->some_exited && (!loop || machine->node->rank > loop->loop_end);
    if (machine->certain) {
        access_set_confirm(machine->ledger, machine->touched);
        machine->touched = 0;
        forget_meetings(walker);
    }
    return true;
}

static bool is_out_of_patience(const struct walker *walker)
{
    const struct machine *machine = &walker->machine;

    return machine->steps > MIN(walker->walk->patience, machine->steps_at_last_touch + MOST_IDLE_STEPS);
}

/* Takes the only way on. False if the path has to wait or has ended. */
static bool advance(struct walker *walker, unsigned id)
{
    struct machine *machine = &walker->machine;
    const struct node *next = &machine->graph->nodes[id];

    if (id && machine->certain && goes_back(machine, id) && is_out_of_patience(walker)) {
        machine->steps_at_last_touch = machine->steps;
        walker->summarized_loop = next;
    } else if (id && (machine->certain || next->predecessors == 1)) {
        machine->node = next;
        return true;
    }
    offer(walker, id);
    return false;
}

static bool returns_to_caller(struct machine *machine)
{
    struct value offset = machine_source(machine, 0);

    return !value_is_known(&offset) || offset.base == machine->node->return_offset;
}

/* The node that a taken jump leads to, in `target`; false if it has none or several. */
static bool take_jump(struct walker *walker, unsigned *target)
{
    struct machine *machine = &walker->machine;
    const struct node *node = machine->node;

    switch (node->instruction->operation) {
    case OP_EXIT:
        note_exit(walker, machine->touched);
        return false;
    case OP_TRAP:
        return false;
    case OP_TABLE_BRANCH:
        /* The targets may not be all, so where they meet proves nothing. */
        note_exit(walker, machine->touched);
        machine->ledger->run.coverage |= COVERAGE_PARTIAL;
        for (unsigned edge = 1; edge < node->edge_count; edge++)
            offer(walker, graph_successor(machine->graph, node, edge));
        return false;
    default:
        *target = node->instruction->operation != OP_RETURN || returns_to_caller(machine)
                      ? graph_successor(machine->graph, node, 1)
                      : NODE_NOWHERE;
        return true;
    }
}

static void note_polling(struct machine *machine, struct value condition)
{
    const struct node *node = machine->node;
    bool leaves_loop = node->instruction->operation == OP_EXIT;

    for (unsigned edge = 0; edge < node->edge_count; edge++) {
        unsigned id = graph_successor(machine->graph, node, edge);

        leaves_loop |= machine->graph->nodes[id].depth < node->depth || goes_back(machine, id);
    }
    if (node->depth && leaves_loop &&
        (condition.doubt.taints & (TAINT_POLLED | TAINT_UPDATED)) == TAINT_POLLED)
        machine->ledger->run.flags |= FOOTPRINT_POLLS;
}

static void assume_guard(struct machine *machine, bool holds)
{
    const struct operand *guard = &machine_instruction(machine)->guard;
    const struct guarded_touches *touches = &machine->guarded_touches;

    if (machine_has_same_predicate(machine, &touches->guard, touches->time))
        machine->touched |= touches->touched[holds == guard->inverted];

    if (guard->index != ZERO_REGISTER) {
        struct value *predicate = &machine->state[machine->layout->slots[guard->file][guard->index]];

        *predicate =
            (struct value){.base = holds != guard->inverted, .doubt.taints = predicate->doubt.taints};
    }
}

static bool give_up(struct walker *walker, struct doubt wanted_split)
{
    walker->machine.wanted_split = wanted_split;
    walker->walk->finished = false;
    return false;
}

static bool jump(struct walker *walker)
{
    struct machine *machine = &walker->machine;
    bool has_second_condition = machine_instruction(machine)->sources[0].kind == OPERAND_PREDICATE;
    struct value condition =
        has_second_condition ? predicate_and(machine->guard, machine_source(machine, 0)) : machine->guard;
    unsigned next = graph_successor(machine->graph, machine->node, 0), target;

    machine->has_diverged |=
        condition.doubt.taints & TAINT_THREAD && machine_instruction(machine)->operation != OP_EXIT;
    if (value_is_known(&condition))
        return condition.base ? take_jump(walker, &target) && advance(walker, target) : advance(walker, next);

    if (walker->walk->stops_at_boundary && machine->certain && !machine->node->depth &&
        condition.doubt.knowledge == TOO_VARIED && condition.doubt.split.kind == SPLIT_AT_BOUNDARY)
        return give_up(walker, condition.doubt);
    machine_want_split(machine, condition.doubt);
    note_polling(machine, condition);

    candidate_set touched = machine->touched;
    if (!has_second_condition)
        assume_guard(machine, false);
    offer(walker, next);
    machine->touched = touched;
    assume_guard(machine, true);
    if (take_jump(walker, &target))
        offer(walker, target);
    return false;
}

/* False if the current path cannot go on. */
static bool step(struct walker *walker)
{
    struct machine *machine = &walker->machine;
    const struct instruction *instruction = machine_instruction(machine);

    machine->steps++;
    machine->guard = machine_operand(machine, &instruction->guard, 0);
    if (instruction->operation >= OP_BRANCH)
        return jump(walker);
    machine->trapped = false;
    machine->table_split.knowledge = KNOWN;
    machine_execute(machine);
    if (machine->table_split.knowledge && walker->walk->stops_at_table)
        return give_up(walker, machine->table_split);
    return !machine->trapped && advance(walker, graph_successor(machine->graph, machine->node, 0));
}

static void walk_box(struct walker *walker, const struct box *box, struct walk *walk)
{
    struct machine *machine = &walker->machine;

    walker->walk = walk;
    walker->some_exited = false;
    machine->box = *box;
    machine->node = &machine->graph->nodes[NODE_ENTRY];
    machine->certain = true;
    machine->has_diverged = false;
    machine->fraction_count = 0;
    machine->touched = 0;
    machine->state_time = machine->time;
    machine->wanted_split = (struct doubt){0};
    machine->steps_at_last_touch = 0;
    machine->steps = machine->layout->size / VALUES_PER_STEP;
    for (unsigned i = 0; i < machine->layout->size; i++)
        machine->state[i] = value_unknown();
    /* The compiler builds short numbers in registers that it never set, and ignores the other half. */
    for (unsigned i = 0; i < MOST_REGISTERS; i++)
        if (machine->layout->slots[FILE_GENERAL][i] != NO_SLOT)
            machine->state[machine->layout->slots[FILE_GENERAL][i]] = value_constant(0);

    walk->finished = true;
    while (step(walker) || (walk->finished && resume(walker)))
        if (machine->steps > walk->patience + MOST_STEPS_PAST_PATIENCE) {
            lose_track(walker);
            break;
        }
    access_set_confirm(machine->ledger,
                       walk->finished && walker->some_exited ? walker->touched_before_exit : 0);
    forget_meetings(walker);
    walk->wanted_split = machine->wanted_split;
    walk->steps = machine->steps;
}

/* The variables keep their places, so that what the first threads compute holds in the box as it is. */
static uint64_t follow_leaders(struct walker *walker, struct box box)
{
    struct machine *machine = &walker->machine;
    struct outcome before = machine->ledger->run;
    struct walk walk = {0};

    memset(box.first, 0, SPECIAL_BLOCK_X * sizeof *box.first);
    for (unsigned i = 0; i < box.count; i++)
        if (box.variables[i].axis < SPECIAL_BLOCK_X)
            box.variables[i] = (struct variable){.count = 1};
    for (unsigned i = 1; i <= machine->graph->broadcast_count; i++)
        machine->broadcasts[i].bytes = 0;
    machine->leaders_split = (struct doubt){0};
    machine->follows_leaders = true;
    walk_box(walker, &box, &walk);
    machine->follows_leaders = false;
    machine->leaders_split = walk.wanted_split;
    machine->ledger->run = before;
    return walk.steps;
}

void walker_walk(struct walker *walker, const struct box *box, struct walk *walk)
{
    uint64_t steps = walker->machine.graph->broadcast_count ? follow_leaders(walker, *box) : 0;

    walk_box(walker, box, walk);
    walk->steps += steps;
}
