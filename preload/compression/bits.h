/* Zstandard's bitstreams, which are read from the last byte to the first (RFC 8878, 4.1). */
#ifndef PRELOAD_COMPRESSION_BITS_H
#define PRELOAD_COMPRESSION_BITS_H

#include "preload/compression/bytes.h"

struct bits {
    struct input input;
    int64_t left; /* negative once more have been taken than there were */
};

static inline unsigned highest_bit(uint32_t number)
{
    return 31 - __builtin_clz(number);
}

/* Up to 32 bits from `position` on. Those outside the input are 0. */
static inline uint32_t bits_at(struct input input, int64_t position, unsigned count)
{
    size_t first = position < 0 ? 0 : position / 8;
    uint64_t word = 0;

    if (likely(first + sizeof word <= input.left))
        memcpy(&word, input.at + first, sizeof word);
    else if (first < input.left)
        memcpy(&word, input.at + first, input.left - first);
    if (likely(position >= 0))
        word >>= position % 8;
    else
        word = -position < count ? word << -position : 0;
    return word & ((UINT64_C(1) << count) - 1);
}

/* The highest bit that is set marks the end. */
static inline bool bits_open(struct bits *bits, struct input input)
{
    if (!input.left || !input.at[input.left - 1])
        return false;
    *bits = (struct bits){input, 8 * (int64_t)(input.left - 1) + highest_bit(input.at[input.left - 1])};
    return true;
}

static inline uint32_t bits_peek(const struct bits *bits, unsigned count)
{
    return bits_at(bits->input, bits->left - count, count);
}

static inline uint32_t bits_take(struct bits *bits, unsigned count)
{
    bits->left -= count;
    return bits_at(bits->input, bits->left, count);
}

#endif
