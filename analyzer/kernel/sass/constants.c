/* Loads from constant memory, where a kernel's arguments may be tables that its blocks look up. */
#include "analyzer/kernel/sass/machine.h"

static struct value entry_at(struct machine *machine, unsigned bank, struct value offset)
{
    unsigned bytes = machine_instruction(machine)->bytes;
    struct value word = arguments_load(machine->arguments, bank, offset, MIN(bytes, 4));

    if (bytes < 4 && machine_has(machine, TRAIT_SIGN_EXTENDED))
        word.base = bytes == 1 ? (int8_t)word.base : (int16_t)word.base;
    return word;
}

/* MOST_VARIABLES unless there is exactly one. */
static unsigned only_variable(const struct value *value)
{
    unsigned found = MOST_VARIABLES, count = 0;

    for (unsigned i = 0; i < MOST_VARIABLES; i++)
        if (value->steps[i] && !count++)
            found = i;
    return count == 1 ? found : MOST_VARIABLES;
}

/* A run of entries that are equal, or evenly spaced, is affine. */
static struct value look_up(struct machine *machine, unsigned bank, struct value offset)
{
    unsigned variable = only_variable(&offset);

    if (bank || variable == MOST_VARIABLES)
        return entry_at(machine, bank, value_pinned(&machine->box, offset));

    struct value first = {0}, at = {.base = offset.base, .doubt = offset.doubt};
    for (uint32_t i = 0; i < machine->box.variables[variable].count; i++, at.base += offset.steps[variable]) {
        struct value entry = entry_at(machine, bank, at);

        machine->steps += i % 2;
        if (i == 0)
            first = entry;
        else if (i == 1)
            first.steps[variable] = entry.base - first.base;
        if (i && (!value_is_known(&first) || !value_is_known(&entry) || first.pointer || entry.pointer ||
                  entry.base != first.base + i * first.steps[variable]))
            return entry_at(
                machine, bank,
                value_with_doubt(offset, (struct doubt){{i, variable, SPLIT_AT_BOUNDARY}, TOO_VARIED, 0}));
    }
    return first;
}

void constant_load(struct machine *machine, unsigned bank, struct value offset, struct results *results)
{
    for (unsigned done = 0; done < machine_instruction(machine)->bytes; done += 4, offset.base += 4) {
        struct value word = look_up(machine, bank, offset);

        if (word.origin.flags & ORIGIN_ANY_ARGUMENT && word.doubt.knowledge == TOO_VARIED)
            machine->table_split = word.doubt;
        results_add(results, word);
    }
}
