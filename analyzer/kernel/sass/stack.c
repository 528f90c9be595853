/* A thread's local memory, where pointers and counters pass through spills and arrays. */
#include "analyzer/kernel/sass/machine.h"

static struct value *stack_words(const struct machine *machine)
{
    return machine->state + machine->layout->first_stack_word;
}

static struct value *word_at(const struct machine *machine, uint32_t address)
{
    uint32_t index = (STACK_TOP - 1 - address) / 4;

    return index < machine->layout->stack_words ? &stack_words(machine)[index] : NULL;
}

/* What a load from an unknown address may give. Only a word at an odd index is an upper half. */
static struct value any_word(struct machine *machine, struct doubt doubt, bool is_upper_half)
{
    struct value word = {.doubt = doubt};

    for (unsigned i = 0; i < machine->layout->stack_words && is_upper_half; i += 2)
        origin_add(&word.origin, &stack_words(machine)[i].origin);
    machine->steps += is_upper_half ? machine->layout->stack_words / 16 : 0;
    return word;
}

void stack_load(struct machine *machine, struct value address, struct results *results)
{
    address = value_pinned(&machine->box, address);
    for (unsigned i = 0; i < machine_instruction(machine)->bytes / 4; i++) {
        const struct value *word = word_at(machine, address.base + 4 * i);

        if (!value_is_known(&address))
            results_add(results, any_word(machine, address.doubt, i % 2));
        else
            results_add(results,
                        word ? value_with_doubt(*word, address.doubt)
                             : (struct value){.doubt.knowledge = UNKNOWN, .origin.flags = ORIGIN_MEMORY});
    }
}

static void blur(struct machine *machine, struct value stored)
{
    for (unsigned i = 0; i < machine->layout->stack_words; i++) {
        struct value *word = &stack_words(machine)[i];

        /* A smaller box may show that the store goes elsewhere. */
        *word = value_with_doubt(*word, stored.doubt);
        word->role = ROLE_NONE;
        if (i % 2 == 0)
            origin_add(&word->origin, &stored.origin);
    }
    machine->steps += machine->layout->stack_words / 8;
}

void stack_forget(struct machine *machine)
{
    blur(machine, value_unknown());
}

void stack_store(struct machine *machine, struct value address, const struct operand *data)
{
    unsigned bytes = machine_instruction(machine)->bytes;

    machine->has_diverged |= address.doubt.taints & TAINT_THREAD;
    address = value_pinned(&machine->box, address);
    for (unsigned i = 0; i < (bytes + 3) / 4; i++) {
        struct value stored = bytes < 4 ? value_unknown() : machine_operand(machine, data, i);
        struct value *word = word_at(machine, address.base + 4 * i);

        if (!value_is_known(&address))
            blur(machine, (struct value){.doubt = address.doubt,
                                         .origin = i % 2 ? stored.origin : (struct origin){.flags = 0}});
        else if (word)
            *word = value_select(machine->guard, stored, *word);
    }
}
