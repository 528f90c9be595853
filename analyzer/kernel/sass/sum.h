/* Affine values as true integers, for whatever depends on more than the low 32 bits. */
#ifndef ANALYZER_KERNEL_SASS_SUM_H
#define ANALYZER_KERNEL_SASS_SUM_H

#include "analyzer/kernel/sass/value.h"

typedef __int128 integer;

#define WORD_RANGE ((integer)1 << 32)

/* Only the steps of the box's variables are set. */
struct sum {
    integer base, steps[MOST_VARIABLES];
    struct doubt doubt;
};

/* TOO_VARIED if the value wraps around within the box. */
void sum_set(const struct box *box, struct sum *sum, const struct value *value, bool is_signed);
void sum_set_pair(const struct box *box, struct sum *sum, const struct value pair[2], bool is_signed);

void sum_add(const struct box *box, struct sum *sum, const struct sum *other, integer factor);
void sum_add_word(const struct box *box, struct sum *sum, const struct value *value);
void sum_set_product(const struct box *box, struct sum *sum, const struct value *a, const struct value *b,
                     bool is_signed);

/* The 32 bits from bit `shift` upwards. */
struct value sum_word(const struct box *box, const struct sum *sum, unsigned shift);
struct value sum_is_below(const struct box *box, const struct sum *sum, integer limit);

struct value value_multiply(const struct box *box, struct value a, struct value b);
struct value value_shift_right(const struct box *box, const struct value *value, unsigned shift,
                               bool is_signed);

/* value & mask */
struct value value_mask(const struct box *box, const struct value *value, uint32_t mask);

/* The bits that may differ between threads. */
uint32_t value_varying_bits(const struct box *box, const struct value *value);

#endif
