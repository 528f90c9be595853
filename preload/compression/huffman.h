/* The Huffman code of Zstandard's literals (RFC 8878, 4.2). */
#ifndef PRELOAD_COMPRESSION_HUFFMAN_H
#define PRELOAD_COMPRESSION_HUFFMAN_H

#include "preload/compression/bytes.h"

enum {
    HUFFMAN_MOST_BITS = 11
};

struct huffman_table {
    unsigned most_bits; /* 0 until a table has been read */
    struct huffman_code {
        uint8_t symbol, bits;
    } by_prefix[1 << HUFFMAN_MOST_BITS];
};

/* Builds the table that the input begins by describing. */
bool huffman_read(struct huffman_table *table, struct input *input);

/* True if the input holds exactly `count` symbols. */
bool huffman_decode(const struct huffman_table *table, struct input input, uint8_t *symbols, size_t count);

#endif
