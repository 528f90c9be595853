#include "preload/compression/huffman.h"

#include "preload/compression/fse.h"

enum {
    FIRST_PLAIN_HEADER = 128,
    WEIGHT_BITS = 4,
    MOST_WEIGHT_ACCURACY = 6
};

/* The last symbol's is not stated: it brings the sum to a power of two. */
struct weights {
    unsigned count;
    uint8_t of[UINT8_MAX + 1];
};

static bool read_plain_weights(struct weights *weights, struct input *input, unsigned count)
{
    struct input pairs;

    if (!take_bytes(input, (count + 1) / 2, &pairs))
        return false;
    for (weights->count = 0; weights->count < count; weights->count++)
        weights->of[weights->count] =
            bits_at(pairs, (int64_t)(weights->count ^ 1) * WEIGHT_BITS, WEIGHT_BITS);
    return true;
}

/* Two states take turns until the bits run out. */
static bool read_coded_weights(struct weights *weights, struct input *input, size_t size)
{
    struct fse_table table;
    struct fse_state states[2];
    struct input coded;
    struct bits bits;

    if (!take_bytes(input, size, &coded) ||
        !fse_read(&table, &coded, MOST_WEIGHT_ACCURACY, HUFFMAN_MOST_BITS + 1) || !bits_open(&bits, coded))
        return false;
    states[0] = fse_first(&table, &bits);
    states[1] = fse_first(&table, &bits);
    for (weights->count = 0; weights->count < UINT8_MAX;) {
        struct fse_state *state = &states[weights->count % 2];

        weights->of[weights->count++] = state->symbol;
        if (bits.left < 0)
            return true;
        *state = fse_next(&table, *state, &bits);
    }
    return false;
}

static uint32_t prefixes_of(unsigned weight)
{
    return (1U << weight) / 2;
}

static bool build(struct huffman_table *table, struct weights *weights)
{
    struct huffman_code *code = table->by_prefix;
    uint32_t sum = 0;

    for (unsigned symbol = 0; symbol < weights->count; symbol++)
        sum += prefixes_of(weights->of[symbol]);
    if (!sum || sum >= 1U << HUFFMAN_MOST_BITS)
        return false;
    table->most_bits = highest_bit(sum) + 1;

    uint32_t rest = (1U << table->most_bits) - sum;
    if (rest & (rest - 1))
        return false;
    weights->of[weights->count++] = highest_bit(rest) + 1;
    for (unsigned weight = 1; weight <= table->most_bits; weight++)
        for (unsigned symbol = 0; symbol < weights->count; symbol++)
            for (uint32_t i = 0; weights->of[symbol] == weight && i < prefixes_of(weight); i++)
                *code++ = (struct huffman_code){symbol, table->most_bits + 1 - weight};
    return true;
}

bool huffman_read(struct huffman_table *table, struct input *input)
{
    struct weights weights;
    uint64_t header;

    return take_number(input, 1, &header) &&
           (header < FIRST_PLAIN_HEADER
                ? read_coded_weights(&weights, input, header)
                : read_plain_weights(&weights, input, header - FIRST_PLAIN_HEADER + 1)) &&
           build(table, &weights);
}

bool huffman_decode(const struct huffman_table *table, struct input input, uint8_t *symbols, size_t count)
{
    struct bits bits;

    if (!table->most_bits || !bits_open(&bits, input))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct huffman_code code = table->by_prefix[bits_peek(&bits, table->most_bits)];

        symbols[i] = code.symbol;
        bits.left -= code.bits;
    }
    return bits.left == 0;
}
