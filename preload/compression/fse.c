#include "preload/compression/fse.h"

enum {
    LEAST_ACCURACY = 5,
    ACCURACY_BITS = 4,
    ZEROS_BITS = 2,
    MORE_ZEROS = 3
};

/* Rare symbols get the last states, and the others are scattered over the rest. */
static void spread_symbols(struct fse_table *table, const struct fse_distribution *distribution)
{
    unsigned size = 1U << distribution->accuracy, first_rare = size, at = 0;

    for (unsigned symbol = 0; symbol < distribution->symbol_count; symbol++)
        if (distribution->counts[symbol] == FSE_RARE)
            table->states[--first_rare].symbol = symbol;
    for (unsigned symbol = 0; symbol < distribution->symbol_count; symbol++) {
        for (int i = 0; i < distribution->counts[symbol]; i++) {
            table->states[at].symbol = symbol;
            do
                at = (at + size / 2 + size / 8 + 3) & (size - 1);
            while (at >= first_rare);
        }
    }
}

void fse_build(struct fse_table *table, const struct fse_distribution *distribution)
{
    unsigned size = 1U << distribution->accuracy, next[FSE_MOST_SYMBOLS];

    table->accuracy = distribution->accuracy;
    spread_symbols(table, distribution);
    for (unsigned symbol = 0; symbol < FSE_MOST_SYMBOLS; symbol++)
        next[symbol] = distribution->counts[symbol] == FSE_RARE ? 1 : distribution->counts[symbol];
    for (struct fse_state *state = table->states; state < table->states + size; state++) {
        unsigned number = next[state->symbol]++;

        state->next_bits = table->accuracy - highest_bit(number);
        state->next_base = (number << state->next_bits) - size;
    }
}

/* A number from 0 to `most`. The smallest ones take a bit less. */
static unsigned take_up_to(struct input input, int64_t *position, unsigned most)
{
    unsigned width = highest_bit(most) + 1, half = 1U << (width - 1), short_ones = 2 * half - 1 - most;
    unsigned number = bits_at(input, *position, width);

    if (number % half < short_ones) {
        *position += width - 1;
        return number % half;
    }
    *position += width;
    return number < half ? number : number - short_ones;
}

bool fse_read(struct fse_table *table, struct input *input, unsigned most_accuracy, unsigned most_symbols)
{
    struct fse_distribution distribution = {.accuracy = LEAST_ACCURACY + bits_at(*input, 0, ACCURACY_BITS)};
    int64_t position = ACCURACY_BITS;
    struct input description;

    if (distribution.accuracy > most_accuracy)
        return false;
    for (unsigned left = 1U << distribution.accuracy; left;) {
        int count = (int)take_up_to(*input, &position, left + 1) - 1;

        if (distribution.symbol_count >= most_symbols)
            return false;
        distribution.counts[distribution.symbol_count++] = (int16_t)count;
        left -= count == FSE_RARE ? 1 : count;
        for (unsigned zeros = MORE_ZEROS; !count && zeros == MORE_ZEROS; position += ZEROS_BITS) {
            zeros = bits_at(*input, position, ZEROS_BITS);
            distribution.symbol_count += zeros;
        }
    }
    fse_build(table, &distribution);
    return take_bytes(input, (position + 7) / 8, &description);
}
