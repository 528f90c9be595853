/* The floating point that can be followed exactly: integer division, and simple steps on constants. */
#include "analyzer/kernel/sass/machine.h"

#include <float.h>
#include <math.h>

union float_bits {
    float number;
    uint32_t bits;
};

union double_bits {
    double number;
    uint64_t bits;
};

/* Every mode treats it alike. */
static bool is_ordinary(double real)
{
    return real == 0 || fabs(real) >= FLT_MIN;
}

/* Adds to `doubt` unless it is an ordinary constant. */
static double read_real(struct machine *machine, unsigned index, struct doubt *doubt)
{
    struct operand operand = machine_instruction(machine)->sources[index];
    bool is_double = machine_has(machine, TRAIT_64), absolute = operand.absolute;

    if (operand.kind == OPERAND_REAL && is_ordinary(operand.real))
        return is_double ? operand.real : (float)operand.real;
    operand.absolute = false;

    struct value low = machine_operand(machine, &operand, 0),
                 high = machine_operand(machine, &operand, is_double);
    double real = is_double ? (union double_bits){.bits = (uint64_t)high.base << 32 | low.base}.number
                            : (union float_bits){.bits = low.base}.number;

    doubt_add(doubt, value_pinned(&machine->box, low).doubt);
    doubt_add(doubt, value_pinned(&machine->box, high).doubt);
    if (operand.kind == OPERAND_INTEGER || (!is_ordinary(real) && doubt->knowledge == KNOWN))
        doubt->knowledge = UNKNOWN;
    return (operand.negated ? -1 : 1) * (absolute ? fabs(real) : real);
}

static void compare_reals(struct machine *machine, struct results *results)
{
    struct value holds = value_constant(0);
    double a = read_real(machine, 0, &holds.doubt), b = read_real(machine, 1, &holds.doubt);

    holds.base = machine_has(machine, a < b ? TRAIT_LESS : a > b ? TRAIT_GREATER : TRAIT_EQUAL);
    results_add_comparison(machine, results, holds, machine_source(machine, 2));
}

static void calculate(struct machine *machine, struct results *results)
{
    const struct instruction *instruction = machine_instruction(machine);
    struct doubt doubt = {0};
    float a = (float)read_real(machine, 0, &doubt), b = (float)read_real(machine, 1, &doubt);
    union float_bits result;

    if (instruction->operation == OP_EXTREME_REAL) {
        struct value wants_least = machine_source(machine, 2);

        doubt_add(&doubt, wants_least.doubt);
        result.number = (a < b || (a == b && signbit(a))) == wants_least.base ? a : b;
    } else if (instruction->source_count == 3) {
        result.number = fmaf(a, b, (float)read_real(machine, 2, &doubt));
    } else {
        result.number = instruction->operation == OP_ADD_REALS ? a + b : a * b;
    }
    if (is_ordinary(result.number) || doubt.knowledge != KNOWN)
        results_add(results, (struct value){result.bits, .doubt = doubt});
}

static void round_to_integer(struct machine *machine, struct results *results)
{
    struct value word = value_constant(0);
    double real = read_real(machine, 0, &word.doubt);

    real = machine_has(machine, TRAIT_LESS)      ? floor(real)
           : machine_has(machine, TRAIT_GREATER) ? ceil(real)
                                                 : trunc(real);
    /* What is not known has no likely value: a sample would pass for a fixed part of an offset. */
    if (value_is_known(&word))
        word.base = (int32_t)CLAMP(real, INT32_MIN, INT32_MAX);
    results_add(results, word);
}

/* A divisor is rounded up. */
static void to_float(struct machine *machine, struct results *results)
{
    const struct operand *source = &machine_instruction(machine)->sources[0];
    struct value low = value_pinned(&machine->box, machine_source(machine, 0)), high = value_constant(0);

    if (machine_has(machine, TRAIT_64))
        high = value_pinned(&machine->box, machine_operand(machine, source, 1));

    integer exact =
        machine_has(machine, TRAIT_UNSIGNED) ? high.base * WORD_RANGE + low.base : (int32_t)low.base;
    union float_bits rounded = {(float)exact};
    if (machine_instruction(machine)->operation == OP_TO_NEAREST_FLOAT)
        return results_add(results, (struct value){rounded.bits, .doubt = low.doubt});
    if ((integer)rounded.number < exact)
        rounded.number = nextafterf(rounded.number, INFINITY);
    results_add(
        results,
        value_with_doubt((struct value){rounded.bits, .doubt = low.doubt, .role = ROLE_DIVISOR}, high.doubt));
}

/* The hardware's last bit may differ, which the steps of a division correct. */
static void reciprocal(struct machine *machine, struct results *results)
{
    struct value value = machine_source(machine, 0);
    union float_bits number = {.bits = value.base};

    if (value.role != ROLE_DIVISOR)
        return;
    number.number = value.base ? 1 / number.number : INFINITY;
    results_add(results, (struct value){number.bits, .doubt = value.doubt});
}

static void to_integer(struct machine *machine, struct results *results)
{
    struct value value = value_pinned(&machine->box, machine_source(machine, 0));
    float number = (union float_bits){.bits = value.base}.number;

    if (!(number >= 0 && number < (machine_has(machine, TRAIT_64) ? 0x1p64F : 0x1p32F)))
        return;
    results_add(results, (struct value){(uint64_t)number, .doubt = value.doubt});
    results_add(results, (struct value){(uint64_t)number >> 32, .doubt = value.doubt});
}

void execute_real(struct machine *machine, struct results *results)
{
    switch (machine_instruction(machine)->operation) {
    case OP_COMPARE_REALS:
        return compare_reals(machine, results);
    case OP_ADD_REALS:
    case OP_MULTIPLY_REALS:
    case OP_EXTREME_REAL:
        return calculate(machine, results);
    case OP_ROUND_TO_INTEGER:
        return round_to_integer(machine, results);
    case OP_TO_NEAREST_FLOAT:
    case OP_TO_FLOAT:
        return to_float(machine, results);
    case OP_RECIPROCAL:
        return reciprocal(machine, results);
    case OP_TO_INTEGER:
        return to_integer(machine, results);
    default:
        return;
    }
}
