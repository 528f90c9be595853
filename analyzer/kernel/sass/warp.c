/* Instructions through which the lanes of a warp depend on each other. */
#include "analyzer/kernel/sass/machine.h"

enum {
    DEFINITION_REACH = 256
};

/* True if every lane got the register from one instruction that makes no choice between values. */
static bool has_one_definition(const struct machine *machine, const struct operand *operand)
{
    const struct node *node = machine->node;

    for (unsigned distance = 0; distance < DEFINITION_REACH && node->sole_predecessor; distance++) {
        node = &machine->graph->nodes[node->sole_predecessor];

        const struct instruction *earlier = node->instruction;
        if (earlier->result_count && earlier->results[0].file == operand->file &&
            (unsigned)(operand->index - earlier->results[0].index) < earlier->result_words)
            return earlier->guard.index == ZERO_REGISTER &&
                   (earlier->operation == OP_SHIFT || earlier->operation == OP_LOGIC ||
                    earlier->sources[0].kind == OPERAND_SPECIAL);
    }
    return false;
}

static struct value from_other_lanes(const struct value *own)
{
    return (struct value){own->base, .doubt = {.knowledge = UNKNOWN, .taints = own->doubt.taints},
                          .origin = own->origin};
}

static void shuffle(struct machine *machine, struct results *results)
{
    struct value value = machine_source(machine, 0);

    /* Libraries broadcast what all lanes have, or the warp's index, to tell the compiler that it is uniform.
     */
    bool is_uniform = (!machine->has_diverged && !(value.doubt.taints & TAINT_THREAD)) ||
                      (machine_has(machine, TRAIT_INDEXED) && value.role == ROLE_SAME_IN_WARP &&
                       has_one_definition(machine, &machine_instruction(machine)->sources[0]));
    results_add(results, is_uniform ? value : from_other_lanes(&value));
}

/* A lane's own vote may settle the outcome. */
static void vote(struct machine *machine, struct results *results)
{
    struct value own = machine_source(machine, 0), others = from_other_lanes(&own), ballot = others;

    ballot.role = value_equals(&own, 1) ? ROLE_ACTIVE_LANES : ROLE_NONE;
    results_add(results, ballot);
    if (machine_instruction(machine)->sources[0].index == ZERO_REGISTER)
        others = own;
    if (!machine_has(machine, TRAIT_ANY | TRAIT_ALL))
        return;

    struct value outcome = (machine_has(machine, TRAIT_ANY) ? predicate_or : predicate_and)(own, others);
    outcome.role = value_is_known(&own) && !value_is_known(&outcome) ? ROLE_OWN_VOTE : ROLE_NONE;
    results_add_flag(results, outcome);
}

/* The first active lane is elected. It is taken to be lane 0, and the launch checks that one came here. */
static void elect(struct machine *machine, struct results *results)
{
    struct value lane = machine_special(machine, SPECIAL_LANE);
    uint64_t site = UINT64_C(1) << (machine->node - machine->graph->nodes) % 64;
    struct sum number;

    sum_set(&machine->box, &number, &lane, false);

    struct value leads = sum_is_below(&machine->box, &number, 1);
    machine->ledger->run.elections |= site;
    machine->ledger->run.leaders |= value_equals(&leads, 0) ? 0 : site;
    results_add_flag(results, predicate_and(leads, machine_source(machine, 0)));
}

void execute_warp(struct machine *machine, struct results *results)
{
    enum operation operation = machine_instruction(machine)->operation;

    (operation == OP_SHUFFLE ? shuffle : operation == OP_VOTE ? vote : elect)(machine, results);
}
