/* What the threads of a block learn from its first thread, and what that learns from the other blocks. */
#include "analyzer/kernel/sass/machine.h"

void broadcast_store(struct machine *machine)
{
    const struct instruction *instruction = machine_instruction(machine);
    struct broadcast *broadcast = &machine->broadcasts[machine->node->broadcast];
    struct value address = machine_offset(machine, &instruction->sources[0]);

    broadcast->bytes = 0;
    if (!machine->certain || !value_is_known(&machine->guard) || !value_is_constant(&address))
        return;
    broadcast->address = address.base;
    broadcast->bytes = instruction->bytes;
    for (unsigned i = 0; i < (instruction->bytes + 3) / 4; i++) {
        struct value word = machine_operand(machine, &instruction->sources[1], i);

        if (instruction->bytes < 4) {
            machine_pin(machine, &word);
            word = value_mask(&machine->box, &word, (1U << 8 * instruction->bytes) - 1);
        }
        word.role = ROLE_NONE;
        broadcast->words[i] = word;
    }
}

bool broadcast_load(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);
    const struct broadcast *broadcast = &machine->broadcasts[machine->node->broadcast];
    struct value address = machine_offset(machine, &instruction->sources[0]);

    if (!value_is_constant(&address) || machine_has(machine, TRAIT_SIGN_EXTENDED))
        return false;
    if (broadcast->bytes != instruction->bytes || broadcast->address != address.base) {
        machine_want_split(machine, machine->leaders_split);
        return false;
    }
    for (unsigned i = 0; i < (instruction->bytes + 3) / 4; i++)
        results_add(results, broadcast->words[i]);
    return true;
}

unsigned ticket_take(struct machine *machine, const struct touch *touch)
{
    if (!machine->ledger->has_fenced || machine->node->depth || !machine_has(machine, TRAIT_COUNTS) ||
        touch->address.doubt.knowledge != KNOWN)
        return 0;
    for (unsigned i = 0; i < machine->box.count; i++)
        if (touch->address.steps[i])
            machine->counter_axes |= 1U << machine->box.variables[i].axis;
    return TAINT_TICKET;
}

static bool is_first_thread(const struct box *box)
{
    for (unsigned i = 0; i < box->count; i++)
        if (box->variables[i].axis < SPECIAL_BLOCK_X && box->variables[i].count > 1)
            return false;
    return !(box->first[0] | box->first[1] | box->first[2]);
}

/*
 * Blocks that count their arrivals, and compare the count with their number, are picking the last of them.
 * Any one may be it, so the one with the highest index is.
 */
bool ticket_is_last(struct machine *machine, const struct value *ticket, const struct value *number,
                    struct value *is_last)
{
    const uint32_t *grid = machine->arguments->launch->grid;
    double arrivals = 1;

    if (!(ticket->doubt.taints & TAINT_TICKET) || ticket->doubt.knowledge != UNKNOWN ||
        !value_is_constant(number) || !is_first_thread(&machine->box))
        return false;
    machine_pin(machine, number);
    *is_last = (struct value){1, .doubt.taints = TAINT_THREAD};
    for (unsigned axis = SPECIAL_BLOCK_X; axis < AXES; axis++) {
        struct value index = machine_special(machine, axis);
        struct sum sum;

        if (machine->counter_axes >> axis & 1)
            continue;
        arrivals *= grid[axis - SPECIAL_BLOCK_X];
        sum_set(&machine->box, &sum, &index, false);
        *is_last = predicate_and(
            *is_last, predicate_not(sum_is_below(&machine->box, &sum, grid[axis - SPECIAL_BLOCK_X] - 1)));
    }
    if (arrivals < 2 || arrivals - 1 != number->base - ticket->base)
        return false;
    machine->ledger->total.coverage |= COVERAGE_PARTIAL; /* another might touch other bytes */
    return true;
}
