#include "analyzer/kernel/sass/sum.h"

#include <glib.h>

enum {
    SIGN_SHIFT = 100 /* above every sum, so that only the sign is left */
};

static integer magnitude(integer number)
{
    return number < 0 ? -number : number;
}

static void find_range(const struct box *box, const integer *steps, integer *low, integer *high)
{
    for (unsigned i = 0; i < box->count; i++)
        *(steps[i] < 0 ? low : high) += steps[i] * (box->variables[i].count - 1);
}

/* The fewest steps that come very near a multiple of `unit`, by continued fractions; 0 if `count` are too
 * few. */
static uint32_t find_period(integer step, integer unit, uint32_t count)
{
    integer period = 1, earlier_period = 0, miss = magnitude(step), earlier_miss = unit;

    while (miss && period < count && (period == 1 || miss > unit / 4 / count / period)) {
        integer times = earlier_miss / miss, next_period = earlier_period + times * period,
                next_miss = earlier_miss % miss;

        earlier_period = period;
        earlier_miss = miss;
        period = next_period;
        miss = next_miss;
    }
    return period > 1 && period < count ? period : 0;
}

/* How to split a box on which base + steps takes several values when shifted right. */
static struct split choose_split(const struct box *box, integer base, const integer *steps, unsigned shift)
{
    integer unit = (integer)1 << shift, low = base & (unit - 1), high = low;
    unsigned chosen = 0;
    integer step = 0;

    for (unsigned i = 0; i < box->count; i++)
        if (magnitude(steps[i]) > magnitude(step)) {
            chosen = i;
            step = steps[i];
        }
    g_assert(step);
    find_range(box, steps, &low, &high);

    integer boundaries = (high >> shift) - (low >> shift);
    uint32_t count = box->variables[chosen].count;
    uint32_t period = boundaries > 1 && box->count < MOST_VARIABLES ? find_period(step, unit, count) : 0;

    if (period)
        return (struct split){period, chosen, SPLIT_INTO_DIGITS};
    if (boundaries > 3)
        return (struct split){count / 2, chosen, SPLIT_SOMEWHERE};

    /* Cut where the range of the other variables first meets a boundary. */
    *(step < 0 ? &low : &high) -= step * (count - 1);
    integer at = low < 0 || high >= unit ? 1 : (step < 0 ? low : unit - 1 - high) / magnitude(step) + 1;
    return (struct split){MIN(at, count - 1), chosen, boundaries == 1 ? SPLIT_AT_BOUNDARY : SPLIT_SOMEWHERE};
}

static struct doubt doubt_unless_steady(const struct box *box, integer base, const integer *steps,
                                        unsigned shift)
{
    integer low = base, high = base;

    find_range(box, steps, &low, &high);
    if (low >> shift == high >> shift)
        return (struct doubt){0};
    return (struct doubt){choose_split(box, base, steps, shift), TOO_VARIED, 0};
}

/* Equal to the value modulo 2^32. */
static void set_congruent(const struct box *box, struct sum *sum, const struct value *value)
{
    sum->base = value->base;
    sum->doubt = value->doubt;
    for (unsigned i = 0; i < box->count; i++)
        sum->steps[i] = (int32_t)value->steps[i];
}

void sum_set(const struct box *box, struct sum *sum, const struct value *value, bool is_signed)
{
    set_congruent(box, sum, value);
    if (is_signed)
        sum->base = (int32_t)value->base;
    if (value_has_steps(value))
        doubt_add(&sum->doubt,
                  doubt_unless_steady(box, sum->base + (is_signed ? WORD_RANGE / 2 : 0), sum->steps, 32));
}

void sum_set_pair(const struct box *box, struct sum *sum, const struct value pair[2], bool is_signed)
{
    struct sum high;

    sum_set(box, sum, &pair[0], false);
    sum_set(box, &high, &pair[1], is_signed);
    sum_add(box, sum, &high, WORD_RANGE);
}

void sum_add(const struct box *box, struct sum *sum, const struct sum *other, integer factor)
{
    sum->base += other->base * factor;
    for (unsigned i = 0; i < box->count; i++)
        sum->steps[i] += other->steps[i] * factor;
    doubt_add(&sum->doubt, other->doubt);
}

void sum_add_word(const struct box *box, struct sum *sum, const struct value *value)
{
    struct sum word;

    sum_set(box, &word, value, false);
    sum_add(box, sum, &word, 1);
}

void sum_set_product(const struct box *box, struct sum *sum, const struct value *a, const struct value *b,
                     bool is_signed)
{
    bool swap = value_has_steps(b) || value_equals(a, 0);
    struct value factor = value_pinned(box, swap ? *a : *b), zero = value_constant(0);
    struct sum other;

    sum_set(box, sum, &zero, false);
    sum->doubt.taints = factor.doubt.taints;
    if (value_equals(&factor, 0))
        return;
    sum_set(box, &other, swap ? b : a, is_signed);
    sum_add(box, sum, &other, is_signed ? (integer)(int32_t)factor.base : (integer)factor.base);
    doubt_add(&sum->doubt, factor.doubt);
}

struct value sum_word(const struct box *box, const struct sum *sum, unsigned shift)
{
    struct value word = {.base = sum->base >> shift, .doubt = sum->doubt};
    integer remainders[MOST_VARIABLES], unit = (integer)1 << shift;

    if (!value_is_known(&word))
        return word;
    for (unsigned i = 0; i < box->count; i++) {
        integer quotient = (sum->steps[i] + (unit - 1) / 2) >> shift;

        word.steps[i] = quotient;
        remainders[i] = sum->steps[i] - quotient * unit;
    }
    return value_with_doubt(word, doubt_unless_steady(box, sum->base, remainders, shift));
}

struct value sum_is_below(const struct box *box, const struct sum *sum, integer limit)
{
    struct value below = {.base = sum->base < limit, .doubt = sum->doubt};

    if (value_is_known(&below))
        doubt_add(&below.doubt, doubt_unless_steady(box, sum->base - limit, sum->steps, SIGN_SHIFT));
    return below;
}

struct value value_multiply(const struct box *box, struct value a, struct value b)
{
    bool swap = value_has_steps(&b) || value_equals(&a, 0);
    struct value factor = value_pinned(box, swap ? a : b), other = swap ? b : a;

    if (!value_is_known(&factor))
        doubt_add(&factor.doubt, other.doubt);
    return value_with_doubt(value_scale(other, factor.base), factor.doubt);
}

struct value value_shift_right(const struct box *box, const struct value *value, unsigned shift,
                               bool is_signed)
{
    struct sum sum;

    sum_set(box, &sum, value, is_signed);
    return sum_word(box, &sum, shift);
}

struct value value_mask(const struct box *box, const struct value *value, uint32_t mask)
{
    struct value result = value_constant(0);
    struct sum sum;

    /* Each run of ones is the difference of two shifts. */
    set_congruent(box, &sum, value);
    for (uint32_t edges = mask ^ mask << 1; edges; edges &= edges - 1) {
        unsigned bit = __builtin_ctz(edges);
        uint32_t weight = UINT32_C(1) << bit;

        result = value_add(result, value_scale(sum_word(box, &sum, bit), mask & weight ? weight : -weight));
    }
    return result;
}

uint32_t value_varying_bits(const struct box *box, const struct value *value)
{
    integer low = value->base, high = low;
    uint32_t steps = 0;
    struct sum sum = {0};

    set_congruent(box, &sum, value);
    find_range(box, sum.steps, &low, &high);
    for (unsigned i = 0; i < box->count; i++)
        steps |= value->steps[i];
    if (!steps)
        return 0;

    uint32_t up_to_highest =
        (low ^ high) >> 32 ? UINT32_MAX : UINT32_MAX >> __builtin_clz((uint32_t)(low ^ high));
    return up_to_highest & (steps | -steps);
}
