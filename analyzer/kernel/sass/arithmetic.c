/* Moves, sums, products, shifts and comparisons. */
#include "analyzer/kernel/sass/machine.h"

static const struct operand *source_operand(const struct machine *machine, unsigned index)
{
    return &machine_instruction(machine)->sources[index];
}

static bool wants_carry(const struct machine *machine)
{
    const struct instruction *instruction = machine_instruction(machine);

    return instruction->flag_count && instruction->flags[0].index != ZERO_REGISTER;
}

/* Adds up 32-bit words as the hardware does, which subtracts by adding the inverse and 1. */
struct adder {
    const struct box *box;
    bool keeps_carry;
    struct value word;
    struct sum total;
};

static void adder_start(struct adder *adder, const struct machine *machine, bool keeps_carry)
{
    adder->box = &machine->box;
    adder->keeps_carry = keeps_carry;
    adder->word = value_constant(0);
    if (keeps_carry)
        sum_set(adder->box, &adder->total, &adder->word, false);
}

static void adder_add(struct adder *adder, struct value term, bool inverted, bool plus_one)
{
    if (inverted)
        term = value_invert(term);
    adder->word = value_add(adder->word, term);
    adder->word.base += plus_one;
    if (adder->keeps_carry) {
        sum_add_word(adder->box, &adder->total, &term);
        adder->total.base += plus_one;
    }
}

static void adder_add_sources(struct adder *adder, struct machine *machine, unsigned first, unsigned end,
                              unsigned word)
{
    for (unsigned i = first; i < MIN(end, machine_instruction(machine)->source_count); i++) {
        const struct operand *source = source_operand(machine, i);

        if (source->kind != OPERAND_PREDICATE || !word)
            adder_add(adder, machine_operand(machine, source, word), source->negated,
                      source->negated && !word);
    }
}

static void adder_finish(const struct adder *adder, const struct machine *machine, struct results *results)
{
    results_add(results, adder->word);
    for (unsigned i = 0; adder->keeps_carry && i < machine_instruction(machine)->flag_count; i++)
        results_add_flag(results,
                         predicate_not(sum_is_below(adder->box, &adder->total, (i + 1) * WORD_RANGE)));
}

static void add(struct machine *machine, struct results *results)
{
    struct adder low, high;

    adder_start(&low, machine, wants_carry(machine) || machine_has(machine, TRAIT_64));
    adder_add_sources(&low, machine, 0, MOST_OPERANDS, 0);
    if (!machine_has(machine, TRAIT_64)) {
        adder_finish(&low, machine, results);
        return;
    }
    adder_start(&high, machine, false);
    adder_add_sources(&high, machine, 0, MOST_OPERANDS, 1);
    results_add(results, low.word);
    results_add(results, value_add(high.word, sum_word(low.box, &low.total, 32)));
}

static struct value signed_source(struct machine *machine, unsigned index)
{
    struct value value = machine_source(machine, index);

    return source_operand(machine, index)->negated ? value_scale(value, UINT32_MAX) : value;
}

static void keep_fraction(struct machine *machine, struct sum product, const struct value *addend,
                          struct value *upper_half)
{
    struct sum upper;

    if (upper_half->doubt.knowledge != TOO_VARIED || machine->fraction_count == MOST_FRACTIONS)
        return;
    sum_set(&machine->box, &upper, addend, false);
    sum_add(&machine->box, &product, &upper, WORD_RANGE);
    upper_half->role = ROLE_FIRST_FRACTION + machine->fraction_count;
    machine->fractions[machine->fraction_count++] = product;
}

static struct value shift_right(const struct machine *machine, const struct value *value, unsigned bits,
                                bool is_signed)
{
    const struct box *box = &machine->box;

    if (value->role >= ROLE_FIRST_FRACTION) {
        struct sum product = machine->fractions[value->role - ROLE_FIRST_FRACTION];
        integer bias = is_signed ? (integer)1 << 63 : 0;

        product.base += bias;
        struct value overflow = sum_word(box, &product, 64);
        product.base = (uint64_t)product.base - bias;
        if (value_is_constant(&overflow))
            return sum_word(box, &product, 32 + bits);
    }

    struct value shifted = value_shift_right(box, value, bits, is_signed);
    shifted.role = value->role == ROLE_THREAD_X && bits >= 5 ? ROLE_SAME_IN_WARP : ROLE_NONE;
    return shifted;
}

static void multiply_add(struct machine *machine, struct results *results)
{
    const struct box *box = &machine->box;
    const struct operand *factor = source_operand(machine, 1);
    struct value a = signed_source(machine, 0), b = signed_source(machine, 1);
    bool is_long = machine_has(machine, TRAIT_WIDE | TRAIT_HIGH);
    struct adder low, high;
    struct sum product;

    if (!is_long && !machine_has(machine, TRAIT_CARRY) &&
        source_operand(machine, 0)->kind == OPERAND_REGISTER &&
        source_operand(machine, 0)->index == ZERO_REGISTER && machine_instruction(machine)->source_count == 3)
        return results_add(results, signed_source(machine, 2));

    if (is_long && machine_has(machine, TRAIT_UNSIGNED) &&
        (source_operand(machine, 0)->negated || factor->negated))
        return;

    /* A product with a literal 1 is how the compiler adds on another pipeline. */
    struct value word =
        factor->kind == OPERAND_INTEGER && factor->number == 1 && !is_long ? a : value_multiply(box, a, b);
    adder_start(&low, machine, is_long || wants_carry(machine));
    adder_add_sources(&low, machine, 2, MOST_OPERANDS, 0);
    if (!is_long) {
        adder_add(&low, word, false, false);
        adder_finish(&low, machine, results);
        return;
    }
    if (machine_has(machine, TRAIT_WIDE))
        results_add(results, value_add(low.word, word));
    sum_set_product(box, &product, &a, &b, !machine_has(machine, TRAIT_UNSIGNED));
    sum_add(box, &product, &low.total, 1);
    adder_start(&high, machine, wants_carry(machine) && machine_has(machine, TRAIT_UNSIGNED));
    adder_add_sources(&high, machine, 2, MOST_OPERANDS, 1);

    struct value addend = high.word;
    adder_add(&high, sum_word(box, &product, 32), false, false);
    keep_fraction(machine, product, &addend, &high.word);
    adder_finish(&high, machine, results);
}

/* The 32 bits of high:low from bit `first` upwards; zeros come in from below. */
static struct value funnel(const struct machine *machine, struct value low, struct value high, int first,
                           bool is_signed)
{
    if (first <= 0)
        return value_scale(low, first <= -32 ? 0 : UINT32_C(1) << -first);
    if (first == 32)
        return high;
    if (first > 32)
        return shift_right(machine, &high, first - 32, is_signed);
    return value_add(value_scale(high, UINT32_C(1) << (32 - first)),
                     shift_right(machine, &low, first, false));
}

static void shift(struct machine *machine, struct results *results)
{
    struct value amount = value_pinned(&machine->box, machine_source(machine, 1));
    uint32_t limit = machine_has(machine, TRAIT_64) ? 64 : 32;
    int bits = machine_has(machine, TRAIT_WRAP) ? amount.base % limit : MIN(amount.base, limit);
    int first =
        (machine_has(machine, TRAIT_HIGH) ? 32 : 0) + (machine_has(machine, TRAIT_RIGHT) ? bits : -bits);
    struct value word = funnel(machine, machine_source(machine, 0), machine_source(machine, 2), first,
                               !machine_has(machine, TRAIT_UNSIGNED));

    if (!value_is_known(&amount) || amount.doubt.taints & TAINT_THREAD)
        word.role = ROLE_NONE;
    results_add(results, value_with_doubt(word, amount.doubt));
}

/* LEA: a sign or inversion on the first source applies after the shift. */
static void shift_add(struct machine *machine, struct results *results)
{
    bool is_high = machine_has(machine, TRAIT_HIGH), extends = machine_has(machine, TRAIT_SIGN_EXTENDED);
    unsigned amount_index = is_high && !extends ? 3 : 2;
    const struct operand *amount = source_operand(machine, amount_index);
    struct operand shifted = *source_operand(machine, 0);
    bool inverted = shifted.inverted || shifted.negated;
    struct adder adder;

    if (amount->kind != OPERAND_INTEGER || amount->number < 0 || amount->number > 31 ||
        machine_has(machine, TRAIT_64) || (amount_index == 3 && source_operand(machine, 2)->inverted))
        return;
    shifted.inverted = false;

    struct value term = machine_operand(machine, &shifted, 0);
    int bits = (int)amount->number;
    /* The top byte of a shared address picks the block. Its own is the only one that is followed. */
    if (term.role == ROLE_CLUSTER_RANK && bits == 24 && !is_high)
        term = value_constant(0);
    else if (!is_high)
        term = value_scale(term, UINT32_C(1) << bits);
    else if (extends)
        term = shift_right(machine, &term, 32 - bits, true);
    else
        term = funnel(machine, term, machine_source(machine, 2), 32 - bits, false);
    adder_start(&adder, machine, wants_carry(machine));
    adder_add(&adder, term, inverted, shifted.negated);
    adder_add_sources(&adder, machine, 1, 2, 0);
    adder_add_sources(&adder, machine, amount_index + 1, MOST_OPERANDS, 0);
    adder_finish(&adder, machine, results);
}

static unsigned operand_words(const struct machine *machine)
{
    return machine_has(machine, TRAIT_64) ? 2 : 1;
}

static void read_number(struct machine *machine, unsigned index, struct value number[2])
{
    const struct operand *source = source_operand(machine, index);

    number[0] = signed_source(machine, index);
    if (machine_has(machine, TRAIT_64))
        number[1] = source->negated ? value_unknown() : machine_operand(machine, source, 1);
}

static void subtract(const struct machine *machine, const struct value a[2], const struct value b[2],
                     struct sum *difference)
{
    bool is_signed = !machine_has(machine, TRAIT_UNSIGNED);
    struct sum other;

    (machine_has(machine, TRAIT_64) ? sum_set_pair : sum_set)(&machine->box, difference, a, is_signed);
    (machine_has(machine, TRAIT_64) ? sum_set_pair : sum_set)(&machine->box, &other, b, is_signed);
    sum_add(&machine->box, difference, &other, -1);
}

static struct value relation(struct machine *machine, const struct value a[2], const struct value b[2])
{
    bool if_less = machine_has(machine, TRAIT_LESS), if_equal = machine_has(machine, TRAIT_EQUAL);
    bool if_greater = machine_has(machine, TRAIT_GREATER), chained = machine_has(machine, TRAIT_CARRY);
    struct sum difference;

    if (a->role == ROLE_KNOWN_SIGN && value_equals(b, 0) && if_equal == if_greater &&
        !machine_has(machine, TRAIT_UNSIGNED | TRAIT_64 | TRAIT_CARRY))
        return (struct value){(int32_t)a->base < 0 ? if_less : if_greater, .doubt.taints = a->doubt.taints};

    struct value is_last;
    if (if_less == if_greater && if_less != if_equal && !machine_has(machine, TRAIT_64 | TRAIT_CARRY) &&
        (ticket_is_last(machine, a, b, &is_last) || ticket_is_last(machine, b, a, &is_last)))
        return if_equal ? is_last : predicate_not(is_last);
    subtract(machine, a, b, &difference);

    /* With .EX these are upper halves, and the lower halves' result breaks a tie. */
    struct value tie = chained ? machine_source(machine, machine_instruction(machine)->source_count - 1)
                               : value_constant(if_equal);
    unsigned table = (if_less ? 0xf0 : 0) | 0x08 | (if_greater ? 0x03 : 0);
    return predicate_logic(table, sum_is_below(&machine->box, &difference, 0),
                           sum_is_below(&machine->box, &difference, 1), tie);
}

void results_add_comparison(const struct machine *machine, struct results *results, struct value holds,
                            struct value other)
{
    for (unsigned i = 0; i < machine_instruction(machine)->flag_count; i++, holds = predicate_not(holds)) {
        if (machine_has(machine, TRAIT_XOR))
            results_add_flag(results, predicate_logic(0x3c, holds, other, other));
        else
            results_add_flag(results, machine_has(machine, TRAIT_OR) ? predicate_or(holds, other)
                                                                     : predicate_and(holds, other));
    }
}

static void compare(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);
    bool combines = instruction->source_count > 2U + machine_has(machine, TRAIT_CARRY);
    struct value a[2], b[2], other = combines ? machine_source(machine, 2) : value_constant(1);

    read_number(machine, 0, a);
    read_number(machine, 1, b);

    struct value holds = relation(machine, a, b);
    if (MIN(a->role, b->role) == ROLE_LEADING_LANE && MAX(a->role, b->role) == ROLE_OWN_LANE &&
        (instruction->traits & ~TRAIT_UNSIGNED) == TRAIT_EQUAL)
        holds.role = ROLE_ELECTED;
    results_add_comparison(machine, results, holds, other);
}

static struct value is_negative(const struct box *box, const struct value *value)
{
    struct sum sum;

    sum_set(box, &sum, value, true);
    return sum_is_below(box, &sum, 0);
}

/* A true predicate after the numbers asks for the minimum. */
static void extreme(struct machine *machine, struct results *results)
{
    unsigned count = source_operand(machine, 2)->kind == OPERAND_PREDICATE ? 2 : 3, next = 1;
    struct value wants_least = machine_source(machine, count), other[2];
    struct value *best = results->words;
    struct sum difference;

    read_number(machine, 0, best);
    if (machine_instruction(machine)->operation == OP_ADD_EXTREME)
        best[0] = value_add(best[0], signed_source(machine, next++));
    for (; next < count; next++) {
        read_number(machine, next, other);
        subtract(machine, best, other, &difference);

        /* Either side is right on a tie, so a box that only touches the bound needs no split. */
        struct value is_less = sum_is_below(&machine->box, &difference, 0);
        if (!value_is_known(&is_less))
            is_less = sum_is_below(&machine->box, &difference, 1);

        struct value changes = predicate_logic(0x3c, is_less, wants_least, value_constant(0));
        for (unsigned word = 0; word < operand_words(machine); word++)
            best[word] = value_select(changes, other[word], best[word]);
    }
    if (machine_has(machine, TRAIT_NOT_NEGATIVE))
        best[0] = value_select(is_negative(&machine->box, best), value_constant(0), best[0]);
    results->word_count = operand_words(machine);
}

static void absolute(struct machine *machine, struct results *results)
{
    struct value value = machine_source(machine, 0);

    results_add(results,
                value_select(is_negative(&machine->box, &value), value_scale(value, UINT32_MAX), value));
}

static void move(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);

    for (unsigned word = 0; word < MIN(instruction->result_words, 2); word++) {
        struct value value = machine_operand(machine, &instruction->sources[0], word);

        if (instruction->operation == OP_SELECT)
            value = value_select(machine_source(machine, 2), value,
                                 machine_operand(machine, &instruction->sources[1], word));
        results_add(results, value);
    }
    /* R2UR can tell which lanes hold another value, so that a loop gives each its turn. This is their turn.
     */
    if (instruction->operation == OP_MOVE)
        results_add_flag(results, value_constant(0));
}

static bool has_minus_sign(const struct instruction *instruction)
{
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].negated)
            return true;
    return false;
}

void execute_arithmetic(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);

    switch (instruction->operation) {
    case OP_ADD:
        return add(machine, results);
    case OP_MULTIPLY_ADD:
        return multiply_add(machine, results);
    case OP_SHIFT_ADD:
        return shift_add(machine, results);
    case OP_COMPARE:
        return compare(machine, results);
    case OP_COMPARE_REALS:
    case OP_ADD_REALS:
    case OP_MULTIPLY_REALS:
    case OP_EXTREME_REAL:
    case OP_ROUND_TO_INTEGER:
        return execute_real(machine, results);
    case OP_EXTREME:
    case OP_ADD_EXTREME:
        return extreme(machine, results);
    default:
        break;
    }
    /* The other operations do not model a minus sign. */
    if (has_minus_sign(instruction))
        return;
    if (instruction->operation == OP_MOVE || instruction->operation == OP_SELECT)
        move(machine, results);
    else if (instruction->operation == OP_SHIFT)
        shift(machine, results);
    else if (instruction->operation == OP_ABSOLUTE)
        absolute(machine, results);
    else
        execute_bitwise(machine, results);
}
