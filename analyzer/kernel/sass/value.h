/* What a 32-bit register or a predicate holds in every thread of a box. */
#ifndef ANALYZER_KERNEL_SASS_VALUE_H
#define ANALYZER_KERNEL_SASS_VALUE_H

#include "analyzer/kernel/sass/box.h"

enum knowledge {
    KNOWN,
    TOO_VARIED, /* not affine on this box; `split` helps */
    UNKNOWN,
};

enum taint {
    TAINT_THREAD = 1 << 0,  /* may differ within a warp */
    TAINT_POLLED = 1 << 1,  /* read by a strong load or an atomic inside a loop */
    TAINT_UPDATED = 1 << 2, /* returned by a compare-and-swap that updates a value */
    TAINT_TICKET = 1 << 3,  /* returned by a counter that a block steps once, after a fence */
};

struct doubt {
    struct split split;
    uint8_t knowledge, taints;
};

enum {
    MOST_ORIGINS = 3
};

enum origin_flag {
    ORIGIN_MEMORY = 1 << 0, /* loaded, so it may be a pointer that no argument holds */
    ORIGIN_MODULE = 1 << 1, /* from the module's table of addresses */
    ORIGIN_STACK = 1 << 2,
    ORIGIN_SHARED = 1 << 3,
    ORIGIN_ARGUMENTS = 1 << 4, /* the address of the arguments themselves */
    ORIGIN_NULL = 1 << 5,
    ORIGIN_ANY_ARGUMENT = 1 << 6,
};

/*
 * The pointers whose upper half a value may be. Only that half is followed, because indexes and
 * sizes reach it through a shift, a product or a carry, and those have no origin.
 */
struct origin {
    uint16_t words[MOST_ORIGINS]; /* 1 + the index of an 8-byte word of the arguments; 0 ends the list */
    uint8_t flags;
} __attribute__((packed));

/* A part in one of the compiler's idioms. Only a move keeps it. */
enum role {
    ROLE_NONE,
    ROLE_DIVISOR,        /* converted to floating point for an integer division */
    ROLE_KNOWN_SIGN,     /* the top bit of `base` holds for the whole box */
    ROLE_KNOWN_LOW_BYTE, /* the same for its low byte */
    ROLE_ACTIVE_LANES,
    ROLE_LEADING_LANE,
    ROLE_OWN_LANE,
    ROLE_ELECTED,  /* true in one active lane of each warp */
    ROLE_OWN_VOTE, /* a predicate that is `base` unless another lane votes otherwise */
    ROLE_THREAD_X, /* the bits from 5 upwards are the same in a warp */
    ROLE_SAME_IN_WARP,
    ROLE_CLUSTER_RANK,
    ROLE_FIRST_FRACTION, /* and up: the upper half of a product that the machine has kept */
};

/* A value that is part of a pointer argument, or of an address at a fixed distance from it, names its word.
 */
enum pointer {
    POINTER_WORD = 0xffff, /* a mask; words count from 1, as in struct origin */
    POINTER_SEVERAL = POINTER_WORD,
    POINTER_MANGLED =
        1 << 16, /* it depends on the pointer in another way; a number's low byte only on that */
};

static inline uint32_t pointer_join(uint32_t a, uint32_t b)
{
    return a | b | ((a ^ b) & POINTER_WORD ? POINTER_SEVERAL : 0);
}

/*
 * base + the sum of steps[i] * variable i, modulo 2^32. A predicate is 0 or 1 and has no steps.
 * Nor has a value that is not KNOWN: its base is a sample, for the first thread if memory held zeros.
 */
struct value {
    uint32_t base, steps[MOST_VARIABLES];
    struct doubt doubt;
    struct origin origin;
    uint8_t role;
    uint32_t pointer; /* see enum pointer */
};

static inline struct value value_constant(uint32_t number)
{
    return (struct value){.base = number};
}

static inline struct value value_unknown(void)
{
    return (struct value){.doubt.knowledge = UNKNOWN};
}

static inline bool value_is_known(const struct value *value)
{
    return value->doubt.knowledge == KNOWN;
}

static inline bool value_has_steps(const struct value *value)
{
    uint32_t any = 0;

    for (unsigned i = 0; i < MOST_VARIABLES; i++)
        any |= value->steps[i];
    return any;
}

static inline bool value_is_constant(const struct value *value)
{
    return value_is_known(value) && !value_has_steps(value);
}

static inline bool value_equals(const struct value *value, uint32_t number)
{
    return value->base == number && value_is_constant(value);
}

static inline void doubt_add(struct doubt *doubt, struct doubt other)
{
    uint8_t taints = doubt->taints | other.taints;

    if (other.knowledge > doubt->knowledge)
        *doubt = other;
    doubt->taints = taints;
}

void origin_add(struct origin *origin, const struct origin *other);

struct value value_with_doubt(struct value value, struct doubt doubt);

/* For operations that only constants can go through: anything else gives up its steps. */
struct value value_pinned(const struct box *box, struct value value);

struct value value_add(struct value a, struct value b);
struct value value_scale(struct value value, uint32_t factor);
struct value value_invert(struct value value);
struct value value_select(struct value condition, struct value if_true, struct value if_false);

/* Widens `value` to cover `other` as well. True if that changed it. */
bool value_join(struct value *value, const struct value *other);

/* Bit a * 4 + b * 2 + c of `table` is the result, as in LOP3. */
struct value predicate_logic(unsigned table, struct value a, struct value b, struct value c);
struct value predicate_and(struct value a, struct value b);
struct value predicate_or(struct value a, struct value b);

static inline struct value predicate_not(struct value predicate)
{
    predicate.base ^= 1;
    predicate.role = ROLE_NONE;
    return predicate;
}

#endif
