/* One line of disassembly, reduced to what bears on addresses and control flow. */
#ifndef ANALYZER_KERNEL_SASS_INSTRUCTION_H
#define ANALYZER_KERNEL_SASS_INSTRUCTION_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    INSTRUCTION_BYTES = 16,
    MOST_OPERANDS = 10,
    MOST_REGISTERS = 256,
    ZERO_REGISTER = 0x7fff, /* RZ and URZ; for predicates, PT and UPT */
};

enum register_file {
    FILE_PREDICATE,
    FILE_UNIFORM_PREDICATE,
    FILE_UNIFORM,
    FILE_GENERAL,
    FILE_COUNT
};

enum operand_kind {
    OPERAND_OTHER,
    OPERAND_REGISTER,
    OPERAND_PREDICATE,
    OPERAND_ALL_PREDICATES,
    OPERAND_INTEGER,
    OPERAND_REAL,
    OPERAND_CONSTANT,
    OPERAND_ADDRESS,
    OPERAND_SPECIAL, /* `number` is an enum special */
};

enum special {
    SPECIAL_THREAD_X,
    SPECIAL_BLOCK_X = 3,
    SPECIAL_LANE = 6,
    SPECIAL_ZERO,
    SPECIAL_SHARED_WINDOW,
    SPECIAL_CLUSTER_RANK,
    SPECIAL_CLOCK,
    SPECIAL_TIMER,
    SPECIAL_OTHER
};

/* Constants and addresses are `index` (general) + `uniform` + `number`. */
struct operand {
    union {
        int64_t number;
        double real;
    };
    uint16_t index, uniform;
    uint8_t kind, file, bank;
    uint8_t byte; /* that of a register, for moving predicates in and out */
    bool negated : 1, inverted : 1, absolute : 1;
    bool altered : 1; /* by a selector that is not modelled */
    bool narrow : 1;  /* an address whose general register is a 32-bit offset */
};

enum operation {
    OP_OPAQUE, /* its results are unknown */
    OP_NOTHING,

    OP_MOVE,
    OP_SELECT,
    OP_ADD,
    OP_MULTIPLY_ADD,
    OP_SHIFT_ADD,
    OP_SHIFT,
    OP_LOGIC,
    OP_PERMUTE,
    OP_EXTEND,
    OP_ABSOLUTE,
    OP_EXTREME,
    OP_ADD_EXTREME,
    OP_COMPARE,
    OP_PREDICATE_LOGIC,
    OP_PACK_PREDICATES,
    OP_UNPACK_PREDICATES,
    OP_LEADING_ONE,
    OP_POPULATION,
    OP_REVERSE,
    OP_COMPARE_REALS,
    OP_ADD_REALS,
    OP_MULTIPLY_REALS, /* and add a third source, if there is one */
    OP_EXTREME_REAL,
    OP_TO_NEAREST_FLOAT,
    OP_ROUND_TO_INTEGER, /* down with TRAIT_LESS, up with TRAIT_GREATER, else towards zero */
    OP_TO_FLOAT,
    OP_RECIPROCAL,
    OP_TO_INTEGER,
    OP_SHUFFLE,
    OP_VOTE,
    OP_ELECT,

    OP_LOAD_CONSTANT,
    OP_LOAD_LOCAL,
    OP_STORE_LOCAL,
    OP_LOAD_SHARED,
    OP_STORE_SHARED,
    OP_LOAD,
    OP_STORE,
    OP_ATOMIC,
    OP_ASYNC_LOAD,
    OP_BULK_COPY,
    OP_TENSOR_COPY,
    OP_UNTRACED_ACCESS, /* textures, surfaces, and unknown instructions with an address */
    OP_FENCE,
    OP_BARRIER,
    OP_EXTERNAL_CALL,

    OP_BRANCH,
    OP_TABLE_BRANCH,
    OP_CALL,
    OP_RETURN,
    OP_EXIT,
    OP_TRAP,
    OP_UNKNOWN_JUMP,
};

/* What the suffixes of a mnemonic say. */
enum trait {
    TRAIT_LESS = 1 << 0,
    TRAIT_EQUAL = 1 << 1,
    TRAIT_GREATER = 1 << 2,
    TRAIT_OR = 1 << 3,
    TRAIT_XOR = 1 << 4,
    TRAIT_UNSIGNED = 1 << 5,
    TRAIT_64 = 1 << 6,
    TRAIT_WIDE = 1 << 7,
    TRAIT_HIGH = 1 << 8,
    TRAIT_CARRY = 1 << 9,
    TRAIT_SIGN_EXTENDED = 1 << 10,
    TRAIT_RIGHT = 1 << 11,
    TRAIT_WRAP = 1 << 12,
    TRAIT_SHIFT_AMOUNT = 1 << 13,
    TRAIT_STRONG = 1 << 14,
    TRAIT_SYSTEM = 1 << 15,
    TRAIT_COMPARE_AND_SWAP = 1 << 16,
    TRAIT_EXCHANGE = 1 << 17,
    TRAIT_ZERO_FILL = 1 << 18,
    TRAIT_GENERIC = 1 << 19,
    TRAIT_STORES = 1 << 20,
    TRAIT_REDUCES = 1 << 21,
    TRAIT_BLOCK_SCOPE = 1 << 22,
    TRAIT_INDEXED = 1 << 23,
    TRAIT_NOT_NEGATIVE = 1 << 24,
    TRAIT_ANY = 1 << 25,
    TRAIT_ALL = 1 << 26,
    TRAIT_WAITS = 1 << 27, /* sleeps, or reads a clock */
    TRAIT_COUNTS = 1 << 28,
    TRAIT_SYNCHRONIZES = 1 << 29,
};

struct instruction {
    uint64_t address;
    enum operation operation;
    unsigned traits;
    unsigned bytes;        /* of a memory access */
    unsigned tile_rank;    /* of a tensor copy of a plain tile; else 0 */
    unsigned result_words; /* registers written at each of `results` */
    unsigned result_count, flag_count, source_count;
    struct operand guard;
    struct operand results[2];
    struct operand flags[2]; /* predicates written */
    struct operand sources[MOST_OPERANDS];
};

static inline bool instruction_is_guarded(const struct instruction *instruction)
{
    return instruction->guard.index != ZERO_REGISTER || instruction->guard.inverted;
}

static inline bool instruction_falls_through(const struct instruction *instruction)
{
    return instruction->operation < OP_BRANCH || instruction_is_guarded(instruction) ||
           instruction->sources[0].kind == OPERAND_PREDICATE;
}

/* The instructions in `text`, as struct instruction. Other lines are skipped. */
GArray *instructions_parse(const char *text, size_t length);

/* Fills in everything but the address and the guard. */
void instruction_decode(struct instruction *instruction, const char *mnemonic, const struct operand *operands,
                        unsigned count);

#endif
