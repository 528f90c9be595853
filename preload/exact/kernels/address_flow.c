#include "preload/exact/kernels/address_flow.h"

#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_ARCHITECTURE = 75,
    NEWEST_ARCHITECTURE = 90, /* later ones have 64-bit forms of the same operations */
    MOST_INSTRUCTIONS = 1 << 15,
    MOST_STEPS = 1 << 20,
    DEEPEST_CALL = 4,
    FIRST_MODULE_BANK = 3, /* of constants: 3 holds __constant__ variables, and 4 the module's addresses */
};

/* Where the fields of an instruction start. */
enum {
    FORM = 9,
    GUARD = 12,
    RESULT = 16,
    OPERAND_A = 24,
    NEAR_OPERAND = 32, /* a register, a uniform one, a number or a constant, as the form says */
    BANK = 54,
    FAR_OPERAND = 64,
    SIZE = 73,
    RESULT_TYPE = 75,
    IS_PAIR = 80,
    RESULT_PREDICATE = 81,
    SECOND_PREDICATE = 84,
    SOURCE_TYPE = 84,
    PREDICATE = 87,
    ADDS_UNIFORM = 91,
};

enum effect {
    UNKNOWN,
    INERT,
    CONSTANT,
    COMPUTES, /* its result from its operands */
    OPAQUE,   /* its result counts as data */
    COMPARES,
    STORES,
    BRANCHES,
    CALLS,
    CALLS_SYSTEM,
    RETURNS,
    EXITS,
};

enum trait {
    READS_A = 1 << 0,
    LACKS_B = 1 << 1,
    READS_C = 1 << 2,
    READS_PREDICATE = 1 << 3,
    WIDE_C = 1 << 4,
    WIDE_RESULT = 1 << 5,
    SIZED = 1 << 6,
    CONVERTS = 1 << 7,
    ADDRESSES = 1 << 8,
    UNIFORM_SOURCES = 1 << 9,
    UNIFORM_RESULT = 1 << 10,
    UNIFORM = UNIFORM_SOURCES | UNIFORM_RESULT,
    SETS_PREDICATE = 1 << 11,
    SETS_SECOND_PREDICATE = 1 << 12,
    SETS_PREDICATES = SETS_PREDICATE | SETS_SECOND_PREDICATE,
    SETS_ALL_PREDICATES = 1 << 13,
};

static const struct operation {
    uint16_t effect, traits;
} operations[1 << FORM] = {
#define OPERATION(code, name, effect, traits) [code] = {effect, traits},
#include "preload/exact/kernels/operations.def"
};

enum origin {
    FROM_DATA = 1 << 0,
    FROM_MODULE = 1 << 1,
};

/* Each file's last register is always zero, or true. */
enum {
    LAST_REGISTER = 255,
    LAST_UNIFORM = 63,
    LAST_PREDICATE = 7,
    FIRST_UNIFORM = LAST_REGISTER + 1,
    REGISTER_COUNT = FIRST_UNIFORM + LAST_UNIFORM + 1,
    NEGATED = 8, /* in a guard */
    NO_GUARD = LAST_PREDICATE,
};

/* Compilers reuse a register under a predicate, so its last guarded write is kept apart. */
struct value {
    uint8_t origin : 2, guarded_origin : 2, guard : 4;
};

/* Before one instruction, on any path. */
struct state {
    struct value values[REGISTER_COUNT];
    uint8_t predicates[LAST_PREDICATE + 1];
    bool is_reached, has_changed;
};

typedef unsigned __int128 instruction;

struct flow {
    const struct machine_code *code;
    const unsigned char *bytes;
    size_t count, steps;
};

static uint64_t field(instruction word, unsigned start, unsigned bits)
{
    return (uint64_t)(word >> start) & ((UINT64_C(1) << bits) - 1);
}

static instruction instruction_at(const struct flow *flow, size_t index)
{
    instruction word;

    memcpy(&word, flow->bytes + index * INSTRUCTION_BYTES, sizeof word);
    return word;
}

static struct value plain(unsigned origin)
{
    return (struct value){origin, origin, NO_GUARD};
}

static unsigned origin_under(struct value value, unsigned guard)
{
    return value.guard == guard ? value.guarded_origin : value.origin;
}

static unsigned origin_of(const struct state *state, instruction word, unsigned start, bool is_uniform,
                          unsigned width)
{
    unsigned last = is_uniform ? LAST_UNIFORM : LAST_REGISTER, first = field(word, start, 8) & last,
             origin = 0;

    for (unsigned i = first; i < first + width && i < last; i++)
        origin |= origin_under(state->values[(is_uniform ? FIRST_UNIFORM : 0) + i], field(word, GUARD, 4));
    return origin;
}

static void set_predicate(struct state *state, unsigned predicate, unsigned origin)
{
    if (predicate == LAST_PREDICATE)
        return;
    state->predicates[predicate] = origin & FROM_DATA;
    for (struct value *value = state->values; value < state->values + FIRST_UNIFORM; value++)
        if (value->guard % NEGATED == predicate)
            *value = plain(value->origin);
}

static unsigned width_of(instruction word, unsigned traits, unsigned type)
{
    static const uint8_t by_size[] = {1, 1, 1, 1, 1, 2, 4, 4};

    if (traits & SIZED)
        return by_size[field(word, SIZE, 3)];
    return traits & CONVERTS && field(word, type, 2) == 3 ? 2 : 1;
}

static bool reads_module_bank(instruction word)
{
    return (field(word, FORM, 3) == 3 || field(word, FORM, 3) == 5) &&
           field(word, BANK, 5) >= FIRST_MODULE_BANK;
}

static unsigned origin_of_operands(const struct state *state, instruction word, unsigned traits)
{
    unsigned form = field(word, FORM, 3), c_width = traits & WIDE_C ? 2 : 1;
    bool is_uniform = traits & UNIFORM_SOURCES, c_is_near = form == 2 || form == 3 || form == 7;
    unsigned origin = reads_module_bank(word) ? FROM_MODULE : 0;

    if (traits & READS_A)
        origin |= origin_of(state, word, OPERAND_A, is_uniform, 1);
    if (!(traits & LACKS_B) && (form == 1 || form >= 6))
        origin |= origin_of(state, word, NEAR_OPERAND, is_uniform || form >= 6,
                            c_is_near ? c_width : width_of(word, traits, SOURCE_TYPE));
    if (traits & READS_C)
        origin |= origin_of(state, word, FAR_OPERAND, is_uniform, c_is_near ? 1 : c_width);
    return origin | (traits & READS_PREDICATE ? state->predicates[field(word, PREDICATE, 3)] : 0);
}

static void set_result(struct state *state, instruction word, struct operation operation, unsigned origin)
{
    bool is_uniform = operation.traits & UNIFORM_RESULT;
    bool is_pair =
        operation.traits & WIDE_RESULT || (operation.effect == CONSTANT && field(word, IS_PAIR, 1));
    unsigned last = is_uniform ? LAST_UNIFORM : LAST_REGISTER, first = field(word, RESULT, 8) & last;
    unsigned width = is_pair ? 2 : width_of(word, operation.traits, RESULT_TYPE),
             guard = field(word, GUARD, 4);
    struct value *file = state->values + (is_uniform ? FIRST_UNIFORM : 0);

    for (struct value *value = file + first; value < file + first + width && value < file + last; value++) {
        if (guard == NO_GUARD) {
            *value = plain(origin);
        } else if (is_uniform) {
            *value = plain(origin | value->origin);
        } else {
            origin |= state->predicates[guard % NEGATED];
            *value = (struct value){origin | origin_under(*value, guard ^ NEGATED), origin, guard};
        }
    }
}

/* False if the instruction is one of those that address_flow.h rules out. */
static bool execute(struct state *state, instruction word, struct operation operation)
{
    bool is_store = operation.effect == STORES;
    bool may_read_bank = operation.effect >= COMPUTES && operation.effect <= COMPARES;

    /* An address of the module may be handed to assert. A variable's value may have been changed. */
    if (may_read_bank && reads_module_bank(word) &&
        (field(word, BANK, 5) == FIRST_MODULE_BANK || operation.effect != COMPUTES))
        return false;
    if (operation.traits & ADDRESSES &&
        (origin_of(state, word, OPERAND_A, false, 2) ||
         (field(word, ADDS_UNIFORM, 1) &&
          origin_of(state, word, is_store ? FAR_OPERAND : NEAR_OPERAND, true, 2))))
        return false;
    if (is_store)
        return !(origin_of(state, word, NEAR_OPERAND, false, width_of(word, SIZED, 0)) & FROM_MODULE);

    unsigned origin = origin_of_operands(state, word, operation.traits);
    if (operation.effect == OPAQUE)
        origin = FROM_DATA | (operation.traits & READS_A ? origin : 0);
    if (operation.effect >= CONSTANT && operation.effect <= OPAQUE)
        set_result(state, word, operation, operation.effect == CONSTANT ? 0 : origin);
    if (operation.traits & SETS_PREDICATE)
        set_predicate(state, field(word, RESULT_PREDICATE, 3), origin);
    if (operation.traits & SETS_SECOND_PREDICATE)
        set_predicate(state, field(word, SECOND_PREDICATE, 3), origin);
    for (unsigned i = 0; operation.traits & SETS_ALL_PREDICATES && i < LAST_PREDICATE; i++)
        set_predicate(state, i, 0);
    /* Such a comparison would come out differently in a copy of the module. */
    return operation.effect != UNKNOWN && !(operation.effect == COMPARES && origin & FROM_MODULE);
}

static void merge(struct state *into, const struct state *from)
{
    struct state before = *into;

    if (!into->is_reached) {
        *into = *from;
        into->is_reached = into->has_changed = true;
        return;
    }
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        into->values[i].guarded_origin |= origin_under(from->values[i], into->values[i].guard);
        into->values[i].origin |= from->values[i].origin;
    }
    for (size_t i = 0; i < LAST_PREDICATE; i++)
        into->predicates[i] |= from->predicates[i];
    into->has_changed |= memcmp(&before, into, sizeof before) != 0;
}

/* The distance counts words of 4 bytes from the next instruction. sm_90 keeps its low byte apart. */
static size_t target_of(const struct flow *flow, size_t index, instruction word)
{
    uint32_t distance = field(word, 34, 32);

    if (flow->code->architecture >= 90)
        distance = distance << 8 | field(word, RESULT, 8);
    return index + 1 + (int32_t)distance / (INSTRUCTION_BYTES / 4);
}

static bool is_always_taken(instruction word, enum effect effect)
{
    return field(word, GUARD, 4) == LAST_PREDICATE && field(word, PREDICATE, 4) == LAST_PREDICATE &&
           !(effect == BRANCHES && field(word, NEAR_OPERAND, 2));
}

static bool follow_function(struct flow *flow, size_t entry, struct state *state, unsigned depth);

struct function {
    size_t entry;
    unsigned depth;
    struct state *states; /* from the entry to the kernel's end, and one beyond */
    struct state returned;
};

static bool pass_to(const struct flow *flow, struct function *function, size_t index,
                    const struct state *state)
{
    if (index < function->entry || index > flow->count)
        return false;
    merge(&function->states[index - function->entry], state);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as DEEPEST_CALL
static bool follow_instruction(struct flow *flow, struct function *function, size_t index)
{
    struct state state = function->states[index - function->entry];
    instruction word = instruction_at(flow, index);
    struct operation operation = operations[field(word, 0, FORM)];
    bool may_be_skipped = !is_always_taken(word, operation.effect);

    if (flow->steps++ > MOST_STEPS)
        return false;
    if (operation.effect < BRANCHES)
        return execute(&state, word, operation) && pass_to(flow, function, index + 1, &state);
    if (may_be_skipped)
        pass_to(flow, function, index + 1, &state);
    switch (operation.effect) {
    case BRANCHES:
        return pass_to(flow, function, target_of(flow, index, word), &state);
    case CALLS:
        /* A call to code before it may be no function, but a far jump. */
        if (target_of(flow, index, word) <= index ||
            !follow_function(flow, target_of(flow, index, word), &state, function->depth + 1))
            return false;
        return !state.is_reached || pass_to(flow, function, index + 1, &state);
    case CALLS_SYSTEM:
        /* What the callee may overwrite is dead afterwards, but for its result. */
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            state.values[i] = plain(state.values[i].origin);
        state.values[4] = state.values[5] = plain(FROM_DATA);
        return pass_to(flow, function, index + 1, &state);
    case RETURNS:
        merge(&function->returned, &state);
        return function->depth;
    default:
        return true;
    }
}

/* Leaves in `state` what holds when the function returns. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool follow_function(struct flow *flow, size_t entry, struct state *state, unsigned depth)
{
    if (entry >= flow->count || depth > DEEPEST_CALL)
        return false;

    struct function function = {entry, depth, .states = calloc(flow->count - entry + 1, sizeof *state)};
    bool is_clean = function.states && pass_to(flow, &function, entry, state);

    for (bool has_moved = true; is_clean && has_moved;) {
        has_moved = false;
        for (size_t i = entry; is_clean && i < flow->count; i++) {
            if (!function.states[i - entry].has_changed)
                continue;
            function.states[i - entry].has_changed = false;
            is_clean = follow_instruction(flow, &function, i);
            has_moved = true;
        }
    }
    *state = function.returned;
    free(function.states);
    return is_clean;
}

bool addresses_come_from_arguments(const struct machine_code *code, const unsigned char *bytes)
{
    struct flow flow = {code, bytes, .count = code->size / INSTRUCTION_BYTES};
    struct state state = {0};
    uint32_t calls = 0;

    if (code->architecture < OLDEST_ARCHITECTURE || code->architecture > NEWEST_ARCHITECTURE ||
        flow.count > MOST_INSTRUCTIONS)
        return false;
    /* Any other call leads to code that is not here. */
    for (size_t i = 0; i < flow.count; i++)
        calls += operations[field(instruction_at(&flow, i), 0, FORM)].effect == CALLS_SYSTEM;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        state.values[i] = plain(0);
    return calls == code->system_calls && follow_function(&flow, 0, &state, 0);
}
