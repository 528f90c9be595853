/* Instructions that reach memory, and calls to code that is not at hand. */
#include "analyzer/kernel/sass/machine.h"

enum {
    TOUCH_STEPS = 2,
};

struct touch machine_touch(struct machine *machine, unsigned index, enum access_mode mode)
{
    const struct instruction *instruction = machine_instruction(machine);
    const struct operand *operand = &instruction->sources[index];
    struct touch touch = {.box = &machine->box,
                          .site = machine->node - machine->graph->nodes,
                          .mode = mode,
                          .width = instruction->bytes};
    struct value general[2], uniform[2];
    struct sum offset;

    for (unsigned word = 0; word < 2; word++) {
        general[word] = word && operand->narrow
                            ? value_constant(0)
                            : machine_register(machine, FILE_GENERAL, operand->index + word);
        uniform[word] = machine_register(machine, FILE_UNIFORM, operand->uniform + word);
    }
    if (operand->kind != OPERAND_ADDRESS || operand->altered)
        general[0] = value_unknown();
    sum_set_pair(touch.box, &touch.address, general, false);
    sum_set_pair(touch.box, &offset, uniform, false);
    sum_add(touch.box, &touch.address, &offset, 1);
    touch.address.base = (uint64_t)(touch.address.base + operand->number);
    touch.origin = value_add(general[1], uniform[1]).origin;
    pointer_check_address(machine, general, uniform, &touch.origin);
    touch.window_offset = value_add(value_add(general[0], uniform[0]), value_constant(operand->number));
    return touch;
}

static void note_guarded_touch(struct machine *machine, candidate_set candidate)
{
    const struct operand *guard = &machine_instruction(machine)->guard;
    struct guarded_touches *touches = &machine->guarded_touches;

    if (!machine_has_same_predicate(machine, &touches->guard, touches->time))
        *touches = (struct guarded_touches){.guard = *guard, .time = machine->time};
    touches->touched[guard->inverted] |= candidate;
    machine->touched |= touches->touched[0] & touches->touched[1];
}

void machine_record(struct machine *machine, struct touch *touch, struct value condition)
{
    bool only_guarded = value_is_known(&condition);

    condition = predicate_and(machine->guard, condition);
    if (value_equals(&condition, 0) || machine->follows_leaders)
        return;

    /* The compiler lets one lane do a whole warp's atomics on one address. */
    bool for_whole_warp = condition.role == ROLE_ELECTED && !(touch->address.doubt.taints & TAINT_THREAD);
    touch->happens = machine->certain && (value_is_known(&condition) || for_whole_warp);
    machine_want_split(machine, condition.doubt);
    machine_want_split(machine, touch->address.doubt);
    machine->steps_at_last_touch = machine->steps += TOUCH_STEPS;

    candidate_set candidate = access_set_touch(machine->ledger, touch);
    if (value_is_known(&condition))
        machine->touched |= candidate;
    else if (only_guarded)
        note_guarded_touch(machine, candidate);
}

struct value machine_load_condition(struct machine *machine)
{
    const struct instruction *instruction = machine_instruction(machine);
    unsigned last = MAX(instruction->source_count, 1) - 1;

    return instruction->sources[last].kind == OPERAND_PREDICATE ? machine_source(machine, last)
                                                                : value_constant(1);
}

static void add_loaded_words(const struct machine *machine, struct results *results, unsigned taints)
{
    for (unsigned i = 0; i < (machine_instruction(machine)->bytes + 3) / 4; i++)
        results_add(results, (struct value){.doubt = {.knowledge = UNKNOWN, .taints = taints},
                                            .origin.flags = i % 2 ? ORIGIN_MEMORY : 0});
}

static unsigned polling_taint(const struct machine *machine)
{
    machine->ledger->has_polled |= machine->node->depth > 0;
    return machine->node->depth ? TAINT_POLLED : 0;
}

static void note_stored_pointers(struct machine *machine, const struct operand *data)
{
    unsigned words = machine->node->stores_pointer ? MIN(machine_instruction(machine)->bytes / 4, 4) : 0;

    for (unsigned word = 1; word < words && !machine->follows_leaders; word += 2)
        access_set_escape(machine->ledger, machine_operand(machine, data, word - 1),
                          machine_operand(machine, data, word));
}

static void load(struct machine *machine, struct results *results)
{
    bool is_strong = machine_has(machine, TRAIT_STRONG);
    struct touch touch = machine_touch(machine, 0, is_strong ? ACCESS_ATOMIC : ACCESS_READ);

    if (touch_is_only_from(&touch, ORIGIN_STACK))
        return stack_load(machine, touch.window_offset, results);
    if (touch_is_only_from(&touch, ORIGIN_ARGUMENTS))
        return constant_load(
            machine, 0, value_add(touch.window_offset, value_constant(machine->arguments->base)), results);

    /* As a certain atomic, a strong load would be a proven race with a plain read. */
    touch.only_reads_atomically = is_strong;
    machine_record(machine, &touch, machine_load_condition(machine));
    add_loaded_words(machine, results,
                     is_strong && !touch_is_only_from(&touch, ORIGIN_SHARED) ? polling_taint(machine) : 0);
}

/* A generic address that is not known to point elsewhere may point into the stack. */
static void allow_for_stack(struct machine *machine, const struct touch *touch)
{
    if (machine_has(machine, TRAIT_GENERIC) && (touch->origin.flags & (ORIGIN_STACK | ORIGIN_MEMORY) ||
                                                !(touch->origin.words[0] || touch->origin.flags)))
        stack_forget(machine);
}

static void store(struct machine *machine)
{
    const struct operand *data = &machine_instruction(machine)->sources[1];
    bool is_strong = machine_has(machine, TRAIT_STRONG);
    struct touch touch = machine_touch(machine, 0, is_strong ? ACCESS_ATOMIC : ACCESS_WRITE);

    if (touch_is_only_from(&touch, ORIGIN_STACK))
        return stack_store(machine, touch.window_offset, data);
    allow_for_stack(machine, &touch);
    note_stored_pointers(machine, data);
    machine_record(machine, &touch, value_constant(1));
    if (is_strong && !touch_is_only_from(&touch, ORIGIN_SHARED))
        machine->ledger->run.flags |= FOOTPRINT_SIGNALS;
}

static void atomic(struct machine *machine, struct results *results)
{
    struct touch touch = machine_touch(machine, 0, ACCESS_ATOMIC);
    struct value expected = machine_source(machine, 1);

    /* A lock expects a fixed value; an update expects what it last read. */
    touch.updates = machine_has(machine, TRAIT_COMPARE_AND_SWAP) && expected.doubt.knowledge == UNKNOWN;
    allow_for_stack(machine, &touch);
    machine_record(machine, &touch, value_constant(1));
    if (touch_is_only_from(&touch, ORIGIN_SHARED))
        return;
    add_loaded_words(machine, results,
                     polling_taint(machine) | ticket_take(machine, &touch) |
                         (touch.updates ? TAINT_UPDATED : 0));
    if (machine->ledger->has_fenced || machine_has(machine, TRAIT_EXCHANGE))
        machine->ledger->run.flags |= FOOTPRINT_SIGNALS;
}

static bool holds_module_address(const struct machine *machine, unsigned index)
{
    return machine_register(machine, FILE_GENERAL, index + 1).origin.flags == ORIGIN_MODULE;
}

/* Calls carry no names, but assert and printf show in their arguments: strings of the module. */
static void external_call(struct machine *machine)
{
    const struct operand *callee = &machine_instruction(machine)->sources[0];
    struct value character_size = machine_register(machine, FILE_GENERAL, 12);
    bool prints = callee->kind == OPERAND_REGISTER && holds_module_address(machine, callee->index) &&
                  holds_module_address(machine, 4);

    if (prints && holds_module_address(machine, 6) && holds_module_address(machine, 10) &&
        value_equals(&character_size, 1)) {
        machine->trapped = value_is_known(&machine->guard);
        return;
    }
    for (unsigned index = FIRST_CALL_REGISTER; index < CALL_REGISTERS_END; index += 2) {
        if (!prints)
            access_set_escape(machine->ledger, machine_register(machine, FILE_GENERAL, index),
                              machine_register(machine, FILE_GENERAL, index + 1));
        machine_set_register(machine, FILE_GENERAL, index, value_unknown());
        machine_set_register(machine, FILE_GENERAL, index + 1, value_unknown());
    }
    if (!prints) {
        stack_forget(machine);
        machine->ledger->run.coverage |= COVERAGE_UNTRACED;
    }
}

void execute_memory(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);
    const struct operand *sources = instruction->sources;

    switch (instruction->operation) {
    case OP_LOAD_CONSTANT:
        if (sources[0].kind == OPERAND_CONSTANT)
            constant_load(machine, sources[0].bank, machine_offset(machine, &sources[0]), results);
        return;
    case OP_LOAD_LOCAL:
        return stack_load(machine, machine_offset(machine, &sources[0]), results);
    case OP_STORE_LOCAL:
        return stack_store(machine, machine_offset(machine, &sources[0]), &sources[1]);
    case OP_LOAD_SHARED:
        if (!machine->node->broadcast || !broadcast_load(machine, results))
            add_loaded_words(machine, results, 0);
        return;
    case OP_STORE_SHARED:
        if (machine->node->broadcast && machine->follows_leaders)
            broadcast_store(machine);
        return note_stored_pointers(machine, &sources[1]);
    case OP_LOAD:
        return load(machine, results);
    case OP_STORE:
        return store(machine);
    case OP_ATOMIC:
        return atomic(machine, results);
    case OP_ASYNC_LOAD:
    case OP_BULK_COPY:
    case OP_TENSOR_COPY:
        return execute_copy(machine);
    case OP_FENCE:
        machine->ledger->has_fenced |= !machine_has(machine, TRAIT_BLOCK_SCOPE);
        machine->ledger->run.flags |= machine_has(machine, TRAIT_SYSTEM) ? FOOTPRINT_SIGNALS : 0;
        return;
    case OP_BARRIER:
        /* A block that votes on a polled value in a loop waits for it together. */
        if (machine->node->depth &&
            machine_source(machine, MAX(instruction->source_count, 1) - 1).doubt.taints & TAINT_POLLED)
            machine->ledger->run.flags |= FOOTPRINT_POLLS;
        return;
    case OP_EXTERNAL_CALL:
        return external_call(machine);
    default:
        machine->ledger->run.coverage |= COVERAGE_UNTRACED;
        return;
    }
}
