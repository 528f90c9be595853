#include "analyzer/kernel/sass/registers.h"

enum {
    TENSOR_OPERAND_WORDS = 7 /* two places in shared memory, and five coordinates */
};

bool registers_unite(struct register_set *set, const struct register_set *other)
{
    uint64_t added = 0;

    for (unsigned i = 0; i < REGISTER_SET_WORDS; i++) {
        added |= other->words[i] & ~set->words[i];
        set->words[i] |= other->words[i];
    }
    return added;
}

void registers_remove(struct register_set *set, const struct register_set *other)
{
    for (unsigned i = 0; i < REGISTER_SET_WORDS; i++)
        set->words[i] &= ~other->words[i];
}

void registers_keep(struct register_set *set, const struct register_set *other)
{
    for (unsigned i = 0; i < REGISTER_SET_WORDS; i++)
        set->words[i] &= other->words[i];
}

bool registers_meet(const struct register_set *a, const struct register_set *b)
{
    uint64_t common = 0;

    for (unsigned i = 0; i < REGISTER_SET_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common;
}

static void add_bit(struct register_set *set, unsigned bit)
{
    set->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static void add_run(struct register_set *set, enum register_file file, unsigned first, unsigned count)
{
    unsigned end = MIN(first + count, file < FILE_UNIFORM ? PREDICATES : MOST_REGISTERS);

    for (unsigned index = first; index < end; index++)
        add_bit(set, register_bit(file, index));
}

static void add_operand(struct register_set *set, const struct operand *operand, unsigned words)
{
    switch (operand->kind) {
    case OPERAND_REGISTER:
        return add_run(set, operand->file, operand->index, words);
    case OPERAND_PREDICATE:
        return add_run(set, operand->file, operand->index, 1);
    case OPERAND_ALL_PREDICATES:
        return add_run(set, operand->file, 0, PREDICATES);
    case OPERAND_CONSTANT:
    case OPERAND_ADDRESS:
        words = operand->kind == OPERAND_CONSTANT ? 1 : words;
        add_run(set, FILE_GENERAL, operand->index, operand->narrow ? 1 : words);
        return add_run(set, FILE_UNIFORM, operand->uniform, words);
    default:
        return;
    }
}

static unsigned source_words(const struct instruction *instruction, unsigned index)
{
    bool is_address = instruction->sources[index].kind == OPERAND_ADDRESS;
    unsigned data_words = (instruction->bytes + 3) / 4;

    switch (instruction->operation) {
    case OP_MOVE:
    case OP_SELECT:
        return MIN(instruction->result_words, 2);
    case OP_MULTIPLY_ADD:
        return index >= 2 && instruction->traits & (TRAIT_WIDE | TRAIT_HIGH) ? 2 : 1;
    case OP_SHIFT:
        return 1;
    case OP_LOAD_LOCAL:
    case OP_STORE_LOCAL:
    case OP_LOAD_SHARED:
    case OP_STORE_SHARED:
        return is_address ? 1 : data_words;
    case OP_LOAD:
    case OP_STORE:
        return index ? data_words : 2;
    case OP_ATOMIC:
    case OP_BULK_COPY:
        return is_address ? 2 : 1;
    case OP_ASYNC_LOAD:
        return index == 1 ? 2 : 0;
    case OP_TENSOR_COPY:
        return index == 0 ? TENSOR_OPERAND_WORDS : index == 1 ? 2 : 0;
    case OP_EXTERNAL_CALL:
        return 2;
    default:
        return instruction->traits & TRAIT_64 ? 2 : 1;
    }
}

static bool is_only_passed(const struct instruction *instruction, unsigned index)
{
    switch (instruction->operation) {
    case OP_OPAQUE:
    case OP_NOTHING:
    case OP_BARRIER:
    case OP_UNTRACED_ACCESS:
    case OP_LOAD_SHARED:
        return true;
    case OP_STORE:
    case OP_STORE_SHARED:
        /* A generic store may go to the stack, where its value is followed. */
        return index == 1 && !(instruction->traits & TRAIT_GENERIC);
    case OP_ATOMIC:
        return index > (instruction->traits & TRAIT_COMPARE_AND_SWAP ? 1 : 0);
    default:
        return false;
    }
}

struct register_use register_use_of(const struct instruction *instruction)
{
    enum operation operation = instruction->operation;
    bool is_generic = instruction->traits & TRAIT_GENERIC;
    struct register_use use = {.overwrites = !instruction_is_guarded(instruction) && !is_generic &&
                                             operation != OP_NOTHING};

    add_operand(&use.read, &instruction->guard, 1);
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (operation != OP_UNPACK_PREDICATES || i)
            add_operand(is_only_passed(instruction, i) ? &use.passed : &use.read, &instruction->sources[i],
                        source_words(instruction, i));
    for (unsigned i = 0; i < instruction->result_count; i++)
        add_operand(&use.written, &instruction->results[i], instruction->result_words);
    for (unsigned i = 0; i < instruction->flag_count; i++)
        add_operand(&use.written, &instruction->flags[i], 1);

    if (operation == OP_LOAD_LOCAL || (operation == OP_LOAD && is_generic))
        add_bit(&use.read, STACK_BIT);
    if (operation == OP_EXTERNAL_CALL)
        add_run(&use.read, FILE_GENERAL, FIRST_CALL_REGISTER, CALL_REGISTERS_END - FIRST_CALL_REGISTER);
    if (operation == OP_STORE_LOCAL || (operation == OP_STORE && is_generic)) {
        add_bit(&use.written, STACK_BIT);
        use.overwrites = false;
    }
    if (operation == OP_UNPACK_PREDICATES) {
        add_run(&use.written, instruction->sources[0].file, 0, PREDICATES);
        use.overwrites = false;
    }
    return use;
}
