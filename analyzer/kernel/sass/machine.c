#include "analyzer/kernel/sass/machine.h"

enum {
    MOST_STACK_WORDS = 512,
    STACK_POINTER = 1,
};

static unsigned frame_words(const struct instruction *instruction)
{
    const struct operand *result = &instruction->results[0], *size = &instruction->sources[1];

    if (instruction->operation != OP_ADD || result->file != FILE_GENERAL || result->index != STACK_POINTER ||
        size->kind != OPERAND_INTEGER || (int32_t)size->number >= 0)
        return 0;
    return -(uint32_t)size->number / 4;
}

struct layout layout_of(const struct graph *graph, const struct register_set *read)
{
    struct layout layout = {0};

    for (unsigned file = 0; file < FILE_COUNT; file++)
        for (unsigned index = 0; index < MOST_REGISTERS; index++) {
            bool exists = file >= FILE_UNIFORM || index < PREDICATES;

            layout.slots[file][index] =
                exists && registers_have(read, register_bit(file, index)) ? layout.size++ : NO_SLOT;
        }
    for (unsigned id = NODE_ENTRY; id < graph->count; id++)
        layout.stack_words =
            MIN(layout.stack_words + frame_words(graph->nodes[id].instruction), MOST_STACK_WORDS);
    layout.first_stack_word = layout.size;
    layout.size += layout.stack_words;
    return layout;
}

bool machine_has_same_predicate(const struct machine *machine, const struct operand *guard, uint64_t time)
{
    const struct operand *current = &machine_instruction(machine)->guard;

    return current->index != ZERO_REGISTER && time > machine->state_time && guard->file == current->file &&
           guard->index == current->index &&
           machine->write_times[machine->layout->slots[guard->file][guard->index]] < time;
}

static const struct guarded_write *write_under_same_predicate(const struct machine *machine, unsigned slot)
{
    const struct guarded_write *write = &machine->guarded_writes[slot];

    return write->time == machine->write_times[slot] &&
                   machine_has_same_predicate(machine, &write->guard, write->time)
               ? write
               : NULL;
}

static unsigned slot_of(const struct machine *machine, enum register_file file, unsigned index)
{
    return index < MOST_REGISTERS ? machine->layout->slots[file][index] : NO_SLOT;
}

struct value machine_register(const struct machine *machine, enum register_file file, unsigned index)
{
    if (index >= ZERO_REGISTER)
        return value_constant(file < FILE_UNIFORM);

    unsigned slot = slot_of(machine, file, index);
    if (slot == NO_SLOT)
        return value_unknown();

    const struct guarded_write *write = write_under_same_predicate(machine, slot);
    if (write && write->guard.inverted == machine_instruction(machine)->guard.inverted)
        return write->value;
    return machine->state[slot];
}

void machine_set_register(struct machine *machine, enum register_file file, unsigned index,
                          struct value value)
{
    const struct operand *guard = &machine_instruction(machine)->guard;
    unsigned slot = slot_of(machine, file, index);

    if (slot == NO_SLOT)
        return;
    if (value_is_known(&machine->guard)) {
        value.doubt.taints |= machine->guard.doubt.taints;
        machine->state[slot] = value;
    } else {
        const struct guarded_write *write = write_under_same_predicate(machine, slot);
        bool completes = write && write->guard.inverted != guard->inverted;

        machine->state[slot] =
            value_select(machine->guard, value, completes ? write->value : machine->state[slot]);
        machine->guarded_writes[slot] = (struct guarded_write){value, *guard, machine->time};
    }
    machine->write_times[slot] = machine->time;
}

static struct value axis_value(const struct box *box, unsigned axis)
{
    struct value value = {.base = box->first[axis],
                          .doubt.taints = axis < SPECIAL_BLOCK_X ? TAINT_THREAD : 0};

    for (unsigned i = 0; i < box->count; i++)
        if (box->variables[i].axis == axis)
            value.steps[i] = box->variables[i].stride;
    return value;
}

/* The trace lacks the shape of a cluster, but the first block is the first of its own. */
static struct value cluster_rank(const struct box *box)
{
    struct value rank = value_constant(0);

    for (unsigned axis = SPECIAL_BLOCK_X; axis < AXES; axis++)
        if (box->first[axis])
            return value_unknown();
    for (unsigned i = 0; i < box->count; i++)
        if (box->variables[i].axis >= SPECIAL_BLOCK_X)
            rank.doubt = (struct doubt){{1, i, SPLIT_AT_BOUNDARY}, TOO_VARIED, 0};
    return rank;
}

struct value machine_special(const struct machine *machine, enum special special)
{
    struct value value = value_constant(0);

    if (special < SPECIAL_LANE) {
        const uint32_t *block = machine->arguments->launch->block;

        value = axis_value(&machine->box, special);
        if (block[0] % 32 == 0 || block[1] * block[2] == 1)
            value.role = special == SPECIAL_THREAD_X ? ROLE_THREAD_X : ROLE_SAME_IN_WARP;
        if (value.role == ROLE_SAME_IN_WARP)
            value.doubt.taints = 0;
    } else if (special == SPECIAL_LANE) {
        for (unsigned axis = SPECIAL_BLOCK_X; axis-- > 0;)
            value = value_add(value_scale(value, machine->arguments->launch->block[axis]),
                              axis_value(&machine->box, axis));
        value = value_mask(&machine->box, &value, 31);
        value.role = ROLE_OWN_LANE;
    } else if (special == SPECIAL_CLUSTER_RANK) {
        value = cluster_rank(&machine->box);
        value.role = ROLE_CLUSTER_RANK;
    } else if (special != SPECIAL_ZERO) {
        value = value_unknown();
        value.origin.flags = special == SPECIAL_SHARED_WINDOW ? ORIGIN_SHARED : 0;
    }
    return value;
}

struct value machine_offset(const struct machine *machine, const struct operand *operand)
{
    struct value offset = operand->altered ? value_unknown() : value_constant(operand->number);
    const uint16_t indexes[FILE_COUNT] = {[FILE_GENERAL] = operand->index, [FILE_UNIFORM] = operand->uniform};

    for (enum register_file file = FILE_UNIFORM; file <= FILE_GENERAL; file++) {
        if (indexes[file] == ZERO_REGISTER)
            continue;

        struct value term = machine_register(machine, file, indexes[file]);
        machine_pin(machine, &term);
        offset = value_add(offset, term);
    }
    return offset;
}

static struct value plain_operand(struct machine *machine, const struct operand *operand, unsigned word)
{
    switch (operand->kind) {
    case OPERAND_REGISTER:
    case OPERAND_PREDICATE:
        return machine_register(machine, operand->file, operand->index + word);
    case OPERAND_INTEGER:
        return value_constant(operand->number >> (word ? 32 : 0));
    case OPERAND_CONSTANT: {
        struct value offset = machine_offset(machine, operand);

        offset.base += 4 * word;
        return arguments_load(machine->arguments, operand->bank, value_pinned(&machine->box, offset), 4);
    }
    case OPERAND_SPECIAL:
        return word && operand->number != SPECIAL_ZERO ? value_unknown()
                                                       : machine_special(machine, operand->number);
    default:
        return value_unknown();
    }
}

struct value machine_operand(struct machine *machine, const struct operand *operand, unsigned word)
{
    if (operand->altered || operand->absolute)
        return value_unknown();

    struct value value = plain_operand(machine, operand, word);
    if (value.pointer)
        pointer_note(machine, operand, &value);
    if (!operand->inverted)
        return value;
    return operand->kind == OPERAND_PREDICATE ? predicate_not(value) : value_invert(value);
}

void machine_want_split(struct machine *machine, struct doubt doubt)
{
    if (doubt.knowledge == TOO_VARIED && !machine->wanted_split.knowledge)
        machine->wanted_split = doubt;
}

/* An unknown result that still shows whether it came from polling. */
static struct value opaque_result(const struct machine *machine)
{
    const struct instruction *instruction = machine_instruction(machine);
    struct value result = value_unknown();

    for (unsigned i = 0; i < instruction->source_count && machine->ledger->has_polled; i++) {
        const struct operand *source = &instruction->sources[i];

        if (source->kind == OPERAND_REGISTER || source->kind == OPERAND_PREDICATE)
            result.doubt.taints |= machine_register(machine, source->file, source->index).doubt.taints;
    }
    return result;
}

/* A uniform register is the whole warp's, so a lane whose guard is false may see another lane's write. */
static void forget_uniform_result(struct machine *machine)
{
    const struct instruction *instruction = machine_instruction(machine);
    const struct operand *result = &instruction->results[0];
    struct doubt doubt = value_is_known(&machine->guard) ? value_unknown().doubt : machine->guard.doubt;

    for (unsigned part = 0; part < instruction->result_words; part++) {
        unsigned slot = slot_of(machine, FILE_UNIFORM, result->index + part);

        if (slot == NO_SLOT)
            continue;
        machine->state[slot] = value_with_doubt(machine->state[slot], doubt);
        machine->state[slot].role = ROLE_NONE;
        origin_add(&machine->state[slot].origin, (struct origin[]){machine_source(machine, 0).origin});
        machine->write_times[slot] = ++machine->time;
    }
}

static void execute(struct machine *machine)
{
    const struct instruction *instruction = machine_instruction(machine);
    struct results results;

    results.word_count = results.flag_count = 0;
    machine->moving_sources = 0;
    machine->time++;
    if (instruction->operation == OP_NOTHING)
        return;
    if (instruction->operation >= OP_LOAD_CONSTANT)
        execute_memory(machine, &results);
    else if (instruction->operation != OP_OPAQUE)
        execute_arithmetic(machine, &results);
    if (machine->moving_sources)
        pointer_follow(machine, &results);

    struct value rest = opaque_result(machine);
    for (unsigned i = 0, word = 0; i < instruction->result_count; i++) {
        const struct operand *result = &instruction->results[i];

        for (unsigned part = 0; part < instruction->result_words; part++, word++)
            machine_set_register(machine, result->file, result->index + part,
                                 word < results.word_count ? results.words[word] : rest);
    }
    for (unsigned i = 0; i < instruction->flag_count; i++)
        machine_set_register(machine, instruction->flags[i].file, instruction->flags[i].index,
                             i < results.flag_count ? results.flags[i] : rest);
}

void machine_execute(struct machine *machine)
{
    const struct instruction *instruction = machine_instruction(machine);

    machine->has_diverged |= machine->guard.doubt.taints & TAINT_THREAD;
    if (!value_equals(&machine->guard, 0))
        execute(machine);
    if (instruction->result_count && instruction->results[0].file == FILE_UNIFORM &&
        instruction->guard.file == FILE_PREDICATE && machine->guard.doubt.taints & TAINT_THREAD &&
        !value_equals(&machine->guard, 1))
        forget_uniform_result(machine);
}
