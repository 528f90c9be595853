#include "preload/compression/zstd.h"

#include "preload/compression/fse.h"
#include "preload/compression/huffman.h"

#include <stdlib.h>

#define FRAME_MAGIC 0xfd2fb528

enum {
    LARGEST_BLOCK = 128 << 10,
    LITERAL_STREAMS = 4,
    RECENT_OFFSETS = 3
};

/* Blocks and their literals are coded in the same four ways, but no block reuses a table. */
enum coding {
    RAW,
    ONE_BYTE_REPEATED,
    COMPRESSED,
    COMPRESSED_WITH_LAST_TABLE
};

enum table_mode {
    PREDEFINED,
    ONE_SYMBOL,
    DESCRIBED,
    AS_BEFORE
};

/* A sequence copies some literals, and then a match from an offset back. */
enum field {
    LITERAL_LENGTH,
    OFFSET,
    MATCH_LENGTH,
    FIELD_COUNT
};

/* A symbol stands for a range of values, in which further bits pick one. Each range starts where the last
 * ends. */
static const struct alphabet {
    unsigned most_accuracy, symbol_count, least_value;
    uint8_t further_bits[FSE_MOST_SYMBOLS];
    struct fse_distribution predefined;
} alphabets[FIELD_COUNT] = {
    [LITERAL_LENGTH] = {9,
                        36,
                        0,
                        {[16] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
                        {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
                                 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}}},
    [OFFSET] = {8,
                32,
                1,
                {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
                {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
                         1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}}},
    [MATCH_LENGTH] = {9,
                      53,
                      3,
                      {[32] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
                      {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1,  1,  1,  1,  1,  1,  1, 1,
                               1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
                               1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}}},
};

/* What one block leaves to the next. Too large for the stack of a program's thread. */
struct decoder {
    struct output output;
    uint64_t offsets[RECENT_OFFSETS];
    uint32_t bases[FIELD_COUNT][FSE_MOST_SYMBOLS];
    bool has_tables;
    struct fse_table tables[FIELD_COUNT];
    struct huffman_table huffman;
    uint8_t literals[LARGEST_BLOCK];
};

/* A repeated byte is one literal and a match. */
static bool put_plainly(struct output *output, struct input *input, enum coding coding, size_t size)
{
    if (coding == RAW)
        return put_literals(output, input, size);
    return coding == ONE_BYTE_REPEATED && size && put_literals(output, input, 1) &&
           put_match(output, 1, size - 1);
}

static bool decode_literal_streams(struct decoder *decoder, struct input coded, size_t count)
{
    size_t share = (count + LITERAL_STREAMS - 1) / LITERAL_STREAMS, done = 0;
    struct input sizes, stream;

    if (!take_bytes(&coded, (LITERAL_STREAMS - 1) * sizeof(uint16_t), &sizes))
        return false;
    for (uint64_t size; take_number(&sizes, sizeof(uint16_t), &size); done += share)
        if (done + share > count || !take_bytes(&coded, size, &stream) ||
            !huffman_decode(&decoder->huffman, stream, decoder->literals + done, share))
            return false;
    return huffman_decode(&decoder->huffman, coded, decoder->literals + done, count - done);
}

/* The header has two bits of coding and two of format, and then one or two sizes. */
static bool read_literals(struct decoder *decoder, struct input *block, struct input *literals)
{
    static const uint8_t plain_header_sizes[] = {1, 2, 1, 3}, size_bits[] = {10, 10, 14, 18};
    enum coding coding = bits_at(*block, 0, 2);
    unsigned format = bits_at(*block, 2, 2), width = size_bits[format];
    struct input header, coded;
    uint64_t plain_header;

    *literals = (struct input){.at = decoder->literals};
    if (coding < COMPRESSED) {
        if (!take_number(block, plain_header_sizes[format], &plain_header))
            return false;
        literals->left = plain_header >> (format % 2 ? 4 : 3);
        return put_plainly(&(struct output){decoder->literals, .size = LARGEST_BLOCK}, block, coding,
                           literals->left);
    }
    if (!take_bytes(block, (4 + 2 * width) / 8, &header))
        return false;
    literals->left = bits_at(header, 4, width);
    if (literals->left > LARGEST_BLOCK || !take_bytes(block, bits_at(header, 4 + width, width), &coded) ||
        (coding == COMPRESSED && !huffman_read(&decoder->huffman, &coded)))
        return false;
    return format ? decode_literal_streams(decoder, coded, literals->left)
                  : huffman_decode(&decoder->huffman, coded, decoder->literals, literals->left);
}

static bool read_sequence_count(struct input *block, uint64_t *count)
{
    enum {
        FIRST_OF_TWO_BYTES = 0x80,
        FIRST_OF_THREE_BYTES = 0xff,
        LEAST_OF_THREE_BYTES = 0x7f00
    };
    uint64_t rest;

    if (!take_number(block, 1, count))
        return false;
    if (*count < FIRST_OF_TWO_BYTES)
        return true;
    if (!take_number(block, *count == FIRST_OF_THREE_BYTES ? 2 : 1, &rest))
        return false;
    *count =
        rest + (*count == FIRST_OF_THREE_BYTES ? LEAST_OF_THREE_BYTES : (*count - FIRST_OF_TWO_BYTES) << 8);
    return true;
}

static bool read_table(struct decoder *decoder, struct input *block, enum field field, enum table_mode mode)
{
    const struct alphabet *alphabet = &alphabets[field];
    struct fse_table *table = &decoder->tables[field];
    uint64_t symbol;

    switch (mode) {
    case PREDEFINED:
        fse_build(table, &alphabet->predefined);
        return true;
    case ONE_SYMBOL:
        if (!take_number(block, 1, &symbol) || symbol >= alphabet->symbol_count)
            return false;
        table->accuracy = 0;
        table->states[0] = (struct fse_state){.symbol = symbol};
        return true;
    case DESCRIBED:
        return fse_read(table, block, alphabet->most_accuracy, alphabet->symbol_count);
    default:
        return decoder->has_tables;
    }
}

static bool read_tables(struct decoder *decoder, struct input *block)
{
    uint64_t modes;

    if (!take_number(block, 1, &modes))
        return false;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (!read_table(decoder, block, field, modes >> (6 - 2 * field) & 3))
            return false;
    decoder->has_tables = true;
    return true;
}

/* The smallest values name a recent offset. Without literals the newest would be pointless, so they shift by
 * one. */
static uint64_t resolve_offset(uint64_t *recent, uint64_t value, bool has_literals)
{
    uint64_t place = value > RECENT_OFFSETS ? RECENT_OFFSETS : value - has_literals;
    uint64_t offset = value > RECENT_OFFSETS    ? value - RECENT_OFFSETS
                      : place == RECENT_OFFSETS ? recent[0] - 1
                                                : recent[place];

    if (place > 1)
        recent[2] = recent[1];
    if (place > 0)
        recent[1] = recent[0];
    return recent[0] = offset;
}

static uint64_t take_value(const struct decoder *decoder, struct bits *bits, const struct fse_state *states,
                           enum field field)
{
    unsigned symbol = states[field].symbol;

    return decoder->bases[field][symbol] + (uint64_t)bits_take(bits, alphabets[field].further_bits[symbol]);
}

static bool run_sequences(struct decoder *decoder, struct input coded, uint64_t count, struct input *literals)
{
    static const enum field order_of_updates[] = {LITERAL_LENGTH, MATCH_LENGTH, OFFSET};
    struct fse_state states[FIELD_COUNT];
    struct bits bits;

    if (!read_tables(decoder, &coded) || !bits_open(&bits, coded))
        return false;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        states[field] = fse_first(&decoder->tables[field], &bits);
    while (count--) {
        uint64_t offset = take_value(decoder, &bits, states, OFFSET);
        uint64_t match_length = take_value(decoder, &bits, states, MATCH_LENGTH);
        uint64_t literal_length = take_value(decoder, &bits, states, LITERAL_LENGTH);

        if (!put_literals(&decoder->output, literals, literal_length) ||
            !put_match(&decoder->output, resolve_offset(decoder->offsets, offset, literal_length),
                       match_length))
            return false;
        for (const enum field *field = order_of_updates; count && field < order_of_updates + FIELD_COUNT;
             field++)
            states[*field] = fse_next(&decoder->tables[*field], states[*field], &bits);
    }
    return bits.left == 0;
}

static bool decode_block(struct decoder *decoder, struct input *frame, enum coding coding, size_t size)
{
    struct input block, literals;
    uint64_t count;

    if (coding != COMPRESSED)
        return put_plainly(&decoder->output, frame, coding, size);
    return take_bytes(frame, size, &block) && read_literals(decoder, &block, &literals) &&
           read_sequence_count(&block, &count) &&
           (!count || run_sequences(decoder, block, count, &literals)) &&
           put_literals(&decoder->output, &literals, literals.left);
}

/* It states the window and the content's size, and the whole output is at hand anyway. */
static bool skip_frame_header(struct input *frame)
{
    enum {
        NAMES_DICTIONARY = 0x03,
        IS_ONE_SEGMENT = 0x20
    };
    uint64_t magic, descriptor;
    struct input rest;

    if (!take_number(frame, 4, &magic) || magic != FRAME_MAGIC || !take_number(frame, 1, &descriptor) ||
        descriptor & NAMES_DICTIONARY)
        return false;

    unsigned size_format = descriptor >> 6;
    bool has_window = !(descriptor & IS_ONE_SEGMENT);
    return take_bytes(frame, has_window + (size_format ? 1U << size_format : !has_window), &rest);
}

static bool decode_blocks(struct decoder *decoder, struct input frame)
{
    uint64_t header;

    do {
        if (!take_number(&frame, 3, &header) || !decode_block(decoder, &frame, header >> 1 & 3, header >> 3))
            return false;
    } while (!(header & 1));
    return decoder->output.used == decoder->output.size;
}

static void start(struct decoder *decoder, struct output output)
{
    decoder->output = output;
    memcpy(decoder->offsets, (uint64_t[]){1, 4, 8}, sizeof decoder->offsets);
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        uint32_t base = alphabets[field].least_value;

        for (unsigned symbol = 0; symbol < alphabets[field].symbol_count; symbol++) {
            decoder->bases[field][symbol] = base;
            base += UINT32_C(1) << alphabets[field].further_bits[symbol];
        }
    }
}

bool zstd_decode(struct input input, struct output output)
{
    struct decoder *decoder = calloc(1, sizeof *decoder);

    if (!decoder)
        return false;
    start(decoder, output);

    bool is_sound = skip_frame_header(&input) && decode_blocks(decoder, input);
    free(decoder);
    return is_sound;
}
