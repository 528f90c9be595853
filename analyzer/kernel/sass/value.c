#include "analyzer/kernel/sass/value.h"

#include <string.h>

void origin_add(struct origin *origin, const struct origin *other)
{
    origin->flags |= other->flags;
    for (unsigned i = 0; i < MOST_ORIGINS && other->words[i]; i++) {
        unsigned slot = 0;

        while (slot < MOST_ORIGINS && origin->words[slot] && origin->words[slot] != other->words[i])
            slot++;
        if (slot < MOST_ORIGINS)
            origin->words[slot] = other->words[i];
        else
            origin->flags |= ORIGIN_ANY_ARGUMENT;
    }
}

struct value value_with_doubt(struct value value, struct doubt doubt)
{
    doubt_add(&value.doubt, doubt);
    if (!value_is_known(&value))
        memset(value.steps, 0, sizeof value.steps);
    if (value.doubt.knowledge == UNKNOWN)
        value.pointer = 0;
    return value;
}

struct value value_pinned(const struct box *box, struct value value)
{
    struct doubt doubt = {0};

    for (unsigned i = 0; i < box->count; i++) {
        uint32_t half = box->variables[i].count / 2;

        if (value.steps[i] && (!doubt.knowledge || half < doubt.split.at))
            doubt = (struct doubt){{half, i, SPLIT_SOMEWHERE}, TOO_VARIED, 0};
    }
    return value_with_doubt(value, doubt);
}

struct value value_add(struct value a, struct value b)
{
    a.base += b.base;
    for (unsigned i = 0; i < MOST_VARIABLES; i++)
        a.steps[i] += b.steps[i];
    a.role = ROLE_NONE;

    /* What is added to a pointer argument is an offset, wherever it came from. */
    if (b.origin.words[0] && !a.origin.words[0])
        a.origin = b.origin;
    else if (b.origin.words[0] || !a.origin.words[0])
        origin_add(&a.origin, &b.origin);
    return value_with_doubt(a, b.doubt);
}

struct value value_scale(struct value value, uint32_t factor)
{
    struct value product = {.base = value.base * factor, .doubt = value.doubt};

    for (unsigned i = 0; i < MOST_VARIABLES; i++)
        product.steps[i] = value.steps[i] * factor;
    return factor ? product : value_constant(0);
}

struct value value_invert(struct value value)
{
    value = value_scale(value, UINT32_MAX);
    value.base--;
    return value;
}

static bool same_number(const struct value *a, const struct value *b)
{
    return value_is_known(a) && value_is_known(b) && a->base == b->base &&
           !memcmp(a->steps, b->steps, sizeof a->steps);
}

struct value value_select(struct value condition, struct value if_true, struct value if_false)
{
    struct value chosen = condition.base ? if_true : if_false;
    const struct value *other = condition.base ? &if_false : &if_true;

    chosen.doubt.taints |= condition.doubt.taints;
    if (value_is_known(&condition))
        return chosen;
    origin_add(&chosen.origin, &other->origin);
    chosen.role = ROLE_NONE;
    chosen.pointer = pointer_join(chosen.pointer, other->pointer);
    if (same_number(&if_true, &if_false))
        return chosen;
    condition.doubt.taints = chosen.doubt.taints | other->doubt.taints;
    if (chosen.doubt.knowledge != UNKNOWN || other->doubt.knowledge != UNKNOWN)
        chosen.doubt.knowledge = KNOWN;
    return value_with_doubt(chosen, condition.doubt);
}

bool value_join(struct value *value, const struct value *other)
{
    if (!memcmp(value, other, sizeof *value))
        return false;

    struct value before = *value;
    origin_add(&value->origin, &other->origin);
    value->doubt.taints |= other->doubt.taints;
    value->pointer = pointer_join(value->pointer, other->pointer);
    if (value->role != other->role || value->role == ROLE_KNOWN_SIGN || value->role == ROLE_KNOWN_LOW_BYTE)
        value->role = ROLE_NONE;
    if (!same_number(value, other))
        *value = value_with_doubt(*value, value_unknown().doubt);
    return memcmp(&before, value, sizeof before) != 0;
}

struct value predicate_logic(unsigned table, struct value a, struct value b, struct value c)
{
    const struct value *inputs[] = {&c, &b, &a};
    unsigned row = (a.base & 1) << 2 | (b.base & 1) << 1 | (c.base & 1), open = 0;
    struct value result = value_constant(table >> row & 1);

    for (unsigned i = 0; i < 3; i++) {
        open |= !value_is_known(inputs[i]) << i;
        result.doubt.taints |= inputs[i]->doubt.taints & TAINT_THREAD;
    }
    for (unsigned i = 0; i < 3; i++) {
        bool matters = false;

        for (unsigned other = 0; other < 8 && open >> i & 1; other++)
            matters |= !((other ^ row) & ~open) && (table >> other ^ table >> (other ^ 1 << i)) & 1;
        if (!matters)
            continue;

        /* A split may settle the result even if another input stays unknown. */
        uint8_t taints = result.doubt.taints | inputs[i]->doubt.taints;
        if (result.doubt.knowledge != TOO_VARIED)
            result.doubt = inputs[i]->doubt;
        result.doubt.taints = taints;
    }
    return result;
}

struct value predicate_and(struct value a, struct value b)
{
    a.doubt.taints |= b.doubt.taints & TAINT_THREAD;
    return value_is_known(&b) && b.base ? a : predicate_logic(0xc0, a, b, value_constant(0));
}

struct value predicate_or(struct value a, struct value b)
{
    a.doubt.taints |= b.doubt.taints & TAINT_THREAD;
    return value_is_known(&b) && !b.base ? a : predicate_logic(0xfc, a, b, value_constant(0));
}
