/* Executes single instructions for all threads of a box at once. */
#ifndef ANALYZER_KERNEL_SASS_MACHINE_H
#define ANALYZER_KERNEL_SASS_MACHINE_H

#include "analyzer/kernel/sass/access_set.h"
#include "analyzer/kernel/sass/arguments.h"
#include "analyzer/kernel/sass/graph.h"
#include "analyzer/kernel/sass/registers.h"

enum {
    MOST_RESULT_WORDS = 8,
    MOST_FRACTIONS = UINT8_MAX - ROLE_FIRST_FRACTION,
};

#define NO_SLOT UINT16_MAX

/* A state is an array of values: the registers that are ever read, then the words of the stack. */
struct layout {
    uint16_t slots[FILE_COUNT][MOST_REGISTERS];
    unsigned first_stack_word, stack_words;
    unsigned size;
};

/* What a register holds if the guard of the instruction that last wrote it was true. */
struct guarded_write {
    struct value value;
    struct operand guard;
    uint64_t time;
};

/* The candidates that were touched under one predicate, by whether the guard inverted it. */
struct guarded_touches {
    candidate_set touched[2];
    struct operand guard;
    uint64_t time;
};

/* What a block's first thread left in shared memory. */
struct broadcast {
    uint32_t address;
    unsigned bytes; /* 0 if that is not known */
    struct value words[2];
};

struct machine {
    const struct graph *graph;
    const struct layout *layout;
    struct arguments *arguments;
    struct access_set *ledger;
    struct box box;

    struct value *state;
    const struct node *node;
    struct value guard;
    bool certain; /* every thread of the box gets here */

    bool has_diverged; /* lanes may differ in a value that shows no sign of it */

    candidate_set touched; /* on every path to here */
    struct guarded_touches guarded_touches;
    struct guarded_write *guarded_writes;
    uint64_t *write_times;     /* for each register */
    uint64_t time, state_time; /* now, and when `state` was last replaced */

    /* Division by a constant is a product and a shift; only both together may be affine. */
    struct sum fractions[MOST_FRACTIONS];
    unsigned fraction_count;

    bool follows_leaders; /* only to learn the broadcasts, for the first thread of each block in the box */
    struct broadcast broadcasts[MOST_BROADCASTS + 1];
    struct doubt leaders_split;
    unsigned counter_axes; /* a bit for each axis along which blocks have counters of their own */

    unsigned moving_sources; /* a bit for each source of this instruction that moves with a pointer */
    struct value source_values[MOST_OPERANDS];

    struct doubt wanted_split; /* TOO_VARIED once a smaller box would show more */
    struct doubt table_split;  /* the same, if this instruction took its pick of several pointers */
    bool trapped;
    uint64_t steps, steps_at_last_touch;
};

/* Whatever an instruction does not set here is unknown. */
struct results {
    struct value words[MOST_RESULT_WORDS];
    struct value flags[2];
    unsigned word_count, flag_count;
};

struct layout layout_of(const struct graph *graph, const struct register_set *read);

/* Applies an instruction other than a jump, under machine->guard. */
void machine_execute(struct machine *machine);

struct value machine_register(const struct machine *machine, enum register_file file, unsigned index);
void machine_set_register(struct machine *machine, enum register_file file, unsigned index,
                          struct value value);

/* Word `word` of an operand, with its inversion but without its minus sign. */
struct value machine_operand(struct machine *machine, const struct operand *operand, unsigned word);

struct value machine_special(const struct machine *machine, enum special special);

/* The registers and number in brackets, as a 32-bit address. */
struct value machine_offset(const struct machine *machine, const struct operand *operand);

/* True if the current instruction's guard tests the same predicate, with the same value, as `guard` did at
 * `time`. */
bool machine_has_same_predicate(const struct machine *machine, const struct operand *guard, uint64_t time);

void machine_want_split(struct machine *machine, struct doubt doubt);

void execute_arithmetic(struct machine *machine, struct results *results);
void execute_bitwise(struct machine *machine, struct results *results);
void execute_real(struct machine *machine, struct results *results);
void execute_warp(struct machine *machine, struct results *results);
void execute_copy(struct machine *machine);
void execute_memory(struct machine *machine, struct results *results);

/* Combines a comparison, and then its opposite, with another predicate as the suffix says. */
void results_add_comparison(const struct machine *machine, struct results *results, struct value holds,
                            struct value other);

/* Source `index` must be the operand in brackets. */
struct touch machine_touch(struct machine *machine, unsigned index, enum access_mode mode);

/* `condition` is what the access needs besides the instruction's guard. */
void machine_record(struct machine *machine, struct touch *touch, struct value condition);

/* Loads may have a last predicate that turns them off. */
struct value machine_load_condition(struct machine *machine);

/* The bits of one input of a logical operation that can change the result, given the constant ones. */
uint32_t logic_deciding_bits(unsigned table, const struct value inputs[3], unsigned index);

/* Notes that the footprint holds only for the very pointer that the value moves with, if any. */
void machine_pin(const struct machine *machine, const struct value *value);
void pointer_note(struct machine *machine, const struct operand *operand, const struct value *value);
void pointer_follow(struct machine *machine, struct results *results);
void pointer_check_address(const struct machine *machine, const struct value general[2],
                           const struct value uniform[2], const struct origin *origin);

void broadcast_store(struct machine *machine);
/* False if the load gets nothing that is known. */
bool broadcast_load(struct machine *machine, struct results *results);

/* The taint of what an atomic returns. */
unsigned ticket_take(struct machine *machine, const struct touch *touch);
/* False unless being equal to `number` makes the ticket that of the last block. */
bool ticket_is_last(struct machine *machine, const struct value *ticket, const struct value *number,
                    struct value *is_last);

void constant_load(struct machine *machine, unsigned bank, struct value offset, struct results *results);

void stack_load(struct machine *machine, struct value address, struct results *results);
void stack_store(struct machine *machine, struct value address, const struct operand *data);
void stack_forget(struct machine *machine);

static inline const struct instruction *machine_instruction(const struct machine *machine)
{
    return machine->node->instruction;
}

static inline bool machine_has(const struct machine *machine, unsigned traits)
{
    return machine_instruction(machine)->traits & traits;
}

static inline struct value machine_source(struct machine *machine, unsigned index)
{
    return machine_operand(machine, &machine_instruction(machine)->sources[index], 0);
}

static inline void results_add(struct results *results, struct value word)
{
    results->words[results->word_count++] = word;
}

static inline void results_add_flag(struct results *results, struct value flag)
{
    results->flags[results->flag_count++] = flag;
}

#endif
