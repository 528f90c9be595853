/* Finite State Entropy, the code of Zstandard's sequences and Huffman weights (RFC 8878, 4.1). */
#ifndef PRELOAD_COMPRESSION_FSE_H
#define PRELOAD_COMPRESSION_FSE_H

#include "preload/compression/bits.h"

enum {
    FSE_MOST_ACCURACY = 9,
    FSE_MOST_SYMBOLS = 53,
    FSE_RARE = -1 /* as a count: less than one state's worth */
};

struct fse_distribution {
    unsigned accuracy; /* the counts add up to 2 to this power */
    unsigned symbol_count;
    int16_t counts[FSE_MOST_SYMBOLS];
};

struct fse_state {
    uint16_t next_base;
    uint8_t next_bits, symbol;
};

struct fse_table {
    unsigned accuracy;
    struct fse_state states[1 << FSE_MOST_ACCURACY];
};

void fse_build(struct fse_table *table, const struct fse_distribution *distribution);

/* Builds the table that the input begins by describing. */
bool fse_read(struct fse_table *table, struct input *input, unsigned most_accuracy, unsigned most_symbols);

static inline struct fse_state fse_first(const struct fse_table *table, struct bits *bits)
{
    return table->states[bits_take(bits, table->accuracy)];
}

static inline struct fse_state fse_next(const struct fse_table *table, struct fse_state state,
                                        struct bits *bits)
{
    return table->states[state.next_base + bits_take(bits, state.next_bits)];
}

#endif
