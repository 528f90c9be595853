/* Logic and bit fields. */
#include "analyzer/kernel/sass/machine.h"

enum {
    XOR_TABLE = 0x3c /* with which a signed division finds its sign */
};

static uint32_t apply_table(unsigned table, const uint32_t inputs[3])
{
    uint32_t result = 0;

    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? inputs[0] : ~inputs[0]) & (row & 2 ? inputs[1] : ~inputs[1]) &
                      (row & 1 ? inputs[2] : ~inputs[2]);
    return result;
}

/* What input `index` adds to the result, beyond its share in the first thread. */
static struct value logic_change(const struct box *box, unsigned table, const struct value inputs[3],
                                 unsigned index, uint32_t varying)
{
    uint32_t samples[3] = {inputs[0].base, inputs[1].base, inputs[2].base};

    samples[index] = 0;
    uint32_t if_clear = apply_table(table, samples);
    samples[index] = UINT32_MAX;
    uint32_t if_set = apply_table(table, samples);

    struct value change =
        value_add(value_mask(box, &inputs[index], if_set & ~if_clear & varying),
                  value_scale(value_mask(box, &inputs[index], if_clear & ~if_set & varying), UINT32_MAX));
    change.base = 0;
    return change;
}

uint32_t logic_deciding_bits(unsigned table, const struct value inputs[3], unsigned index)
{
    uint32_t bits = 0;

    for (unsigned row = 0; row < 4; row++) {
        uint32_t samples[3];

        for (unsigned i = 1; i < 3; i++) {
            const struct value *other = &inputs[(index + i) % 3];

            samples[(index + i) % 3] = value_is_constant(other) && !other->pointer ? other->base
                                       : row & i                                   ? UINT32_MAX
                                                                                   : 0;
        }
        samples[index] = 0;
        uint32_t if_clear = apply_table(table, samples);
        samples[index] = UINT32_MAX;
        bits |= if_clear ^ apply_table(table, samples);
    }
    return bits;
}

/* Alignment is tested on several addresses at once, of whose union only the low byte is the same throughout.
 */
static bool settle_low_bytes(unsigned table, struct value inputs[3])
{
    bool all_known = true;

    for (unsigned i = 0; i < 3; i++) {
        if (inputs[i].role == ROLE_KNOWN_LOW_BYTE && logic_deciding_bits(table, inputs, i) <= UINT8_MAX)
            inputs[i] = (struct value){inputs[i].base & UINT8_MAX, .doubt.taints = inputs[i].doubt.taints};
        all_known &= value_is_known(&inputs[i]) || inputs[i].role == ROLE_KNOWN_LOW_BYTE;
    }
    return all_known;
}

/* Affine as long as no bit varies in two inputs. */
static void logic(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);
    const struct box *box = &machine->box;
    struct value inputs[3] = {machine_source(machine, 0), machine_source(machine, 1),
                              machine_source(machine, 2)};
    unsigned table = instruction->sources[3].number;
    bool low_bytes_known = settle_low_bytes(table, inputs);
    struct value word =
        value_constant(apply_table(table, (uint32_t[]){inputs[0].base, inputs[1].base, inputs[2].base}));
    uint32_t all_varying = 0;
    bool inputs_known = true;

    for (unsigned i = 0; i < 3; i++) {
        uint32_t varying = value_varying_bits(box, &inputs[i]);

        word =
            value_with_doubt(word, (varying & all_varying ? value_pinned(box, inputs[i]) : inputs[i]).doubt);
        if (varying && value_is_known(&word))
            word = value_add(word, logic_change(box, table, inputs, i, varying));
        all_varying |= varying;
        inputs_known &= value_is_known(&inputs[i]);
        origin_add(&word.origin, &inputs[i].origin);
    }
    if ((inputs[0].role == ROLE_THREAD_X || inputs[0].role == ROLE_SAME_IN_WARP) &&
        instruction->sources[1].kind == OPERAND_INTEGER && value_equals(&inputs[2], 0))
        word.role = inputs[0].role;
    else if (low_bytes_known && !(all_varying & UINT8_MAX) && !value_is_known(&word) && table != XOR_TABLE)
        word.role = ROLE_KNOWN_LOW_BYTE;
    else if (inputs_known && !(all_varying >> 31))
        word.role = ROLE_KNOWN_SIGN;
    results_add(results, word);
    if (instruction->flag_count && instruction->source_count > 4) {
        struct sum sum;

        sum_set(box, &sum, &word, false);
        results_add_flag(results,
                         predicate_or(predicate_not(sum_is_below(box, &sum, 1)), machine_source(machine, 4)));
    }
}

static struct value bit_field(const struct box *box, const struct value *value, unsigned first,
                              unsigned count)
{
    struct value field = value_mask(box, value, (uint32_t)(((UINT64_C(1) << count) - 1) << first));

    return first ? value_shift_right(box, &field, first, false) : field;
}

static void permute(struct machine *machine, struct results *results)
{
    struct value halves[2] = {machine_source(machine, 0), machine_source(machine, 2)};
    struct value selector = value_pinned(&machine->box, machine_source(machine, 1));
    struct value word = value_with_doubt(value_constant(0), selector.doubt);

    /* As in shift_add. */
    if (halves[0].role == ROLE_CLUSTER_RANK && selector.base == 0x0654)
        halves[0] = value_constant(0);
    for (unsigned byte = 0, run; byte < 4; byte += run) {
        unsigned choice = selector.base >> 4 * byte & 15, first = choice % 4 * 8;
        const struct value *half = &halves[choice / 4 % 2];
        bool spreads_sign = choice >= 8;

        run = 1;
        while (!spreads_sign && byte + run < 4 && (choice + run) % 4 &&
               (selector.base >> 4 * (byte + run) & 15) == choice + run)
            run++;

        struct value field = spreads_sign ? value_scale(bit_field(&machine->box, half, first + 7, 1), 0xff)
                                          : bit_field(&machine->box, half, first, 8 * run);
        word = value_add(word, value_scale(field, UINT32_C(1) << 8 * byte));
    }
    results_add(results, word);
}

static void extend(struct machine *machine, struct results *results)
{
    struct value value = machine_source(machine, 0), width = machine_source(machine, 1);

    if (!value_is_constant(&width) || width.base < 1 || width.base > 31)
        return;

    uint32_t bias = machine_has(machine, TRAIT_UNSIGNED) ? 0 : UINT32_C(1) << (width.base - 1);
    value.base += bias;
    value = bit_field(&machine->box, &value, 0, width.base);
    value.base -= bias;
    results_add(results, value);
}

static void pack_predicates(struct machine *machine, struct results *results)
{
    const struct operand *sources = machine_instruction(machine)->sources;
    struct value rest = machine_source(machine, 1), mask = machine_source(machine, 2);

    if (!value_is_constant(&mask) || mask.base > 0x7f)
        return;

    unsigned first = 8 * machine_instruction(machine)->results[0].byte;
    struct value word = value_mask(&machine->box, &rest, ~(mask.base << first));
    for (unsigned bit = 0; bit < 7; bit++)
        if (mask.base >> bit & 1) {
            struct operand predicate = {.kind = OPERAND_PREDICATE, .file = sources[0].file, .index = bit};

            word = value_add(word, value_scale(machine_operand(machine, &predicate, 0), 1U << (first + bit)));
        }
    results_add(results, word);
}

static void unpack_predicates(struct machine *machine)
{
    const struct operand *sources = machine_instruction(machine)->sources;
    struct operand whole = sources[1];

    whole.altered &= !whole.byte;

    struct value word = machine_operand(machine, &whole, 0);
    bool has_mask = sources[2].kind == OPERAND_INTEGER;

    for (unsigned bit = 0; bit < 7; bit++)
        if (!has_mask || sources[2].number >> bit & 1)
            machine_set_register(
                machine, sources[0].file, bit,
                value_pinned(&machine->box, bit_field(&machine->box, &word, 8 * whole.byte + bit, 1)));
}

static void count_bits(struct machine *machine, struct results *results)
{
    enum operation operation = machine_instruction(machine)->operation;
    struct value value = value_pinned(&machine->box, machine_source(machine, 0)),
                 word = {.doubt = value.doubt};

    if (operation == OP_POPULATION) {
        word.base = __builtin_popcount(value.base);
    } else if (operation == OP_REVERSE) {
        for (unsigned bit = 0; bit < 32; bit++)
            word.base |= (value.base >> bit & 1) << (31 - bit);
    } else {
        uint32_t bits = !machine_has(machine, TRAIT_UNSIGNED) && value.base >> 31 ? ~value.base : value.base;
        bool from_top = machine_has(machine, TRAIT_SHIFT_AMOUNT);

        word.base = !bits ? -1 : from_top ? __builtin_clz(bits) : 31 - __builtin_clz(bits);
        word.role = value.role == ROLE_ACTIVE_LANES && !from_top ? ROLE_LEADING_LANE : ROLE_NONE;
    }
    results_add(results, word);
}

void execute_bitwise(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);

    switch (instruction->operation) {
    case OP_LOGIC:
        return logic(machine, results);
    case OP_PERMUTE:
        return permute(machine, results);
    case OP_EXTEND:
        return extend(machine, results);
    case OP_PREDICATE_LOGIC:
        return results_add_flag(results,
                                predicate_logic(instruction->sources[3].number, machine_source(machine, 0),
                                                machine_source(machine, 1), machine_source(machine, 2)));
    case OP_PACK_PREDICATES:
        return pack_predicates(machine, results);
    case OP_UNPACK_PREDICATES:
        return unpack_predicates(machine);
    case OP_LEADING_ONE:
    case OP_POPULATION:
    case OP_REVERSE:
        return count_bits(machine, results);
    case OP_SHUFFLE:
    case OP_VOTE:
    case OP_ELECT:
        return execute_warp(machine, results);
    default:
        return execute_real(machine, results);
    }
}
