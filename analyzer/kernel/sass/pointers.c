/*
 * Tells whether a launch would do the same with other pointers. A pointer may be copied, offset, compared
 * with itself or with null, and have its low byte tested. Any other use pins it: only that value will do.
 */
#include "analyzer/kernel/sass/machine.h"

static bool moves(const struct machine *machine, const struct value *value)
{
    unsigned word = value->pointer & POINTER_WORD;

    /* What is unknown claims nothing, for any pointer. */
    return word &&
           (value_is_known(value) || value->role == ROLE_KNOWN_LOW_BYTE || value->role == ROLE_KNOWN_SIGN) &&
           (word == POINTER_SEVERAL || !machine->arguments->words[word].is_pinned);
}

void machine_pin(const struct machine *machine, const struct value *value)
{
    if (moves(machine, value))
        arguments_pin(machine->arguments, value->pointer & POINTER_WORD);
}

void pointer_note(struct machine *machine, const struct operand *operand, const struct value *value)
{
    const struct instruction *instruction = machine_instruction(machine);
    uintptr_t index = ((uintptr_t)operand - (uintptr_t)instruction->sources) / sizeof *operand;
    bool is_source = index < instruction->source_count;
    enum operation operation = instruction->operation;

    if (!moves(machine, value))
        return;
    switch (is_source ? operation : OP_OPAQUE) {
    case OP_MOVE:
    case OP_SELECT:
    case OP_SHUFFLE:
    case OP_STORE:
    case OP_STORE_LOCAL:
    case OP_STORE_SHARED:
    case OP_ATOMIC:
        if (operand->kind != OPERAND_PREDICATE && !operand->inverted)
            return;
        break;
    case OP_ADD:
    case OP_MULTIPLY_ADD:
    case OP_SHIFT_ADD:
    case OP_COMPARE:
    case OP_LOGIC:
        if (machine->moving_sources >> index & 1 && machine->source_values[index].pointer != value->pointer) {
            machine_pin(machine, &machine->source_values[index]);
            break;
        }
        machine->moving_sources |= 1U << index;
        machine->source_values[index] = *value;
        return;
    default:
        break;
    }
    machine_pin(machine, value);
}

static bool is_addend(const struct instruction *instruction, unsigned index)
{
    const struct operand *source = &instruction->sources[index], *factor = &instruction->sources[1];

    if (source->negated || source->inverted)
        return false;
    if (instruction->operation == OP_SHIFT_ADD)
        return index == 1 || source->kind == OPERAND_PREDICATE;
    return instruction->operation == OP_ADD || index >= 2 ||
           (factor->kind == OPERAND_INTEGER && factor->number == 1 &&
            !(instruction->traits & (TRAIT_WIDE | TRAIT_HIGH)));
}

/* Each rule is given what the moving sources have in common, and gives false if they must be pinned. */
static bool follow_sum(const struct machine *machine, uint32_t *pointer)
{
    const struct instruction *instruction = machine_instruction(machine);
    unsigned halves = 0;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (!(machine->moving_sources >> i & 1))
            continue;
        if (!is_addend(instruction, i))
            return false;
        halves += instruction->sources[i].kind != OPERAND_PREDICATE;
    }
    return halves <= 1 && *pointer < POINTER_SEVERAL;
}

static bool follow_comparison(struct machine *machine, uint32_t *pointer)
{
    unsigned moving = machine->moving_sources, sides = moving & 3;
    unsigned tie =
        machine_has(machine, TRAIT_CARRY) ? 1U << (machine_instruction(machine)->source_count - 1) : 0;

    if (!sides || moving & ~(sides | tie) || (*pointer & POINTER_WORD) == POINTER_SEVERAL)
        return false;
    for (unsigned i = 0; i < 2; i++)
        if (sides >> i & 1 && machine->source_values[i].pointer & POINTER_MANGLED)
            return false;
    if (!machine_has(machine, TRAIT_CARRY | TRAIT_64)) {
        *pointer |= POINTER_MANGLED; /* only the upper halves will tell */
        return true;
    }

    struct value other = machine_operand(machine, &machine_instruction(machine)->sources[sides == 1], !tie);
    *pointer = 0;
    return sides == 3 || (value_equals(&other, 0) && machine->source_values[sides == 2].origin.words[0]);
}

static bool follow_logic(struct machine *machine, uint32_t *pointer)
{
    struct value inputs[3] = {machine_source(machine, 0), machine_source(machine, 1),
                              machine_source(machine, 2)};
    uint32_t deciding = 0;

    for (unsigned i = 0; i < 3; i++) {
        if (!(machine->moving_sources >> i & 1))
            continue;
        if (inputs[i].origin.words[0])
            return false; /* an upper half */
        deciding |= logic_deciding_bits(machine_instruction(machine)->sources[3].number, inputs, i);
    }
    *pointer = deciding > UINT8_MAX ? *pointer | POINTER_MANGLED : 0;
    return machine->moving_sources < 1 << 3;
}

void pointer_follow(struct machine *machine, struct results *results)
{
    enum operation operation = machine_instruction(machine)->operation;
    uint32_t pointer = 0;

    for (unsigned i = 0; i < MOST_OPERANDS; i++)
        if (machine->moving_sources >> i & 1)
            pointer = pointer ? pointer_join(pointer, machine->source_values[i].pointer)
                              : machine->source_values[i].pointer;

    bool is_followed = operation == OP_COMPARE ? follow_comparison(machine, &pointer)
                       : operation == OP_LOGIC ? follow_logic(machine, &pointer)
                                               : follow_sum(machine, &pointer);
    for (unsigned i = 0; i < MOST_OPERANDS && !is_followed; i++)
        if (machine->moving_sources >> i & 1)
            machine_pin(machine, &machine->source_values[i]);
    for (unsigned i = 0; i < results->word_count; i++)
        results->words[i].pointer = is_followed ? pointer : 0;
    for (unsigned i = 0; i < results->flag_count; i++)
        results->flags[i].pointer = is_followed ? pointer : 0;
}

void pointer_check_address(const struct machine *machine, const struct value general[2],
                           const struct value uniform[2], const struct origin *origin)
{
    const struct value *parts[] = {&general[0], &uniform[0], &general[1], &uniform[1]};
    unsigned word = origin->words[0];
    bool is_plain = !origin->words[1] && moves(machine, &general[0]) != moves(machine, &uniform[0]);

    if (!value_is_known(&general[0]) || !value_is_known(&uniform[0]))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        is_plain &= !moves(machine, parts[i]) || parts[i]->pointer == word;
    if (is_plain)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        machine_pin(machine, parts[i]);
    for (unsigned i = 0; i < MOST_ORIGINS && origin->words[i]; i++)
        arguments_pin(machine->arguments, origin->words[i]);
}
