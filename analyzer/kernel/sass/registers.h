/* Which registers an instruction reads and writes, as far as the machine models it. */
#ifndef ANALYZER_KERNEL_SASS_REGISTERS_H
#define ANALYZER_KERNEL_SASS_REGISTERS_H

#include "analyzer/kernel/sass/instruction.h"

enum {
    PREDICATES = 7,
    FIRST_CALL_REGISTER = 4,
    CALL_REGISTERS_END = 16,
    STACK_BIT = 2 * MOST_REGISTERS + 2 * PREDICATES, /* all of local memory counts as one register */
    REGISTER_SET_WORDS = STACK_BIT / 64 + 1,
};

struct register_set {
    uint64_t words[REGISTER_SET_WORDS];
};

/* The index is that of a real register. */
static inline unsigned register_bit(enum register_file file, unsigned index)
{
    static const unsigned first[FILE_COUNT] = {0, PREDICATES, 2 * PREDICATES,
                                               2 * PREDICATES + MOST_REGISTERS};

    return first[file] + index;
}

static inline bool registers_have(const struct register_set *set, unsigned bit)
{
    return set->words[bit / 64] >> bit % 64 & 1;
}

/* True if that added any. */
bool registers_unite(struct register_set *set, const struct register_set *other);
void registers_remove(struct register_set *set, const struct register_set *other);
void registers_keep(struct register_set *set, const struct register_set *other);
bool registers_meet(const struct register_set *a, const struct register_set *b);

struct register_use {
    struct register_set read;   /* decides its results, its address, or whether it runs */
    struct register_set passed; /* only stored, or fed to an operation whose result is unknown anyway */
    struct register_set written;
    bool overwrites; /* nothing is left of what `written` held */
};

struct register_use register_use_of(const struct instruction *instruction);

#endif
