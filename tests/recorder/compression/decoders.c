/* The recorder's own decoders, against libzstd and damaged input. */
#include "preload/compression/lz4.h"
#include "preload/compression/zstd.h"
#include "tests/recorder/fence.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#include <zstd.h>

enum {
    SAMPLE_SIZE = 700 * 1000
};

enum sample {
    NOISE,
    ZEROS,
    FEW_LETTERS,
    SHORT_MATCHES,
    MACHINE_CODE,
    SAMPLE_COUNT
};

static const uint8_t *make_sample(enum sample sample)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(sample);
    uint8_t *bytes = g_malloc0(SAMPLE_SIZE);

    if (sample == MACHINE_CODE) {
        GMappedFile *program = g_mapped_file_new(built_path("bin/cudatrace"), false, NULL);

        return memcpy(bytes, g_mapped_file_get_contents(program), SAMPLE_SIZE);
    }
    for (size_t i = 0; sample != ZEROS && i < SAMPLE_SIZE; i++) {
        uint32_t number = g_rand_int(random);

        if (sample == FEW_LETTERS)
            bytes[i] = __builtin_ctz(number | 1 << 12);
        else
            bytes[i] = sample == SHORT_MATCHES && i > 4 && i % 4 ? bytes[i - 4] : number;
    }
    return bytes;
}

static struct input compressed(const uint8_t *bytes, size_t size, int level)
{
    g_autofree uint8_t *frame = g_malloc(ZSTD_compressBound(size));
    size_t frame_size = ZSTD_compress(frame, ZSTD_compressBound(size), bytes, size, level);

    return (struct input){memcpy(fenced_bytes(frame_size), frame, frame_size), frame_size};
}

REPEATED_TEST(zstd_gives_back_what_libzstd_compressed, SAMPLE_COUNT)
{
    static const size_t sizes[] = {0, 1, 40, 300, 5000, 70000, SAMPLE_SIZE};
    static const int levels[] = {-5, 1, 3, 9, 17};
    const uint8_t *sample = make_sample(row);

    for (const size_t *size = sizes; size < sizes + G_N_ELEMENTS(sizes); size++) {
        for (const int *level = levels; level < levels + G_N_ELEMENTS(levels); level++) {
            struct output output = {fenced_bytes(*size), .size = *size};

            ck_assert_msg(zstd_decode(compressed(sample, *size, *level), output) &&
                              memcmp(output.bytes, sample, *size) == 0,
                          "%zu bytes at level %d", *size, *level);
        }
    }
}

REPEATED_TEST(zstd_refuses_a_frame_that_is_cut_short_or_of_another_size, SAMPLE_COUNT)
{
    enum {
        SIZE = 3000
    };
    struct input frame = compressed(make_sample(row), SIZE, 3);
    struct output output = {fenced_bytes(SIZE), .size = SIZE};

    ck_assert(!zstd_decode(frame, (struct output){fenced_bytes(SIZE - 1), .size = SIZE - 1}));
    ck_assert(!zstd_decode(frame, (struct output){fenced_bytes(SIZE + 1), .size = SIZE + 1}));
    while (frame.left--)
        ck_assert(!zstd_decode(frame, output));
}

REPEATED_TEST(damage_to_any_byte_stays_within_the_buffers, SAMPLE_COUNT)
{
    enum {
        SIZE = 3000
    };
    struct input frame = compressed(make_sample(row), SIZE, 17);
    struct output output = {fenced_bytes(SIZE), .size = SIZE};
    unsigned refusals = 0;

    for (uint8_t *byte = (uint8_t *)frame.at; byte < frame.at + frame.left; byte++) {
        for (unsigned bit = 0; bit < 8; bit++) {
            *byte ^= 1 << bit;
            refusals += !zstd_decode(frame, output);
            lz4_decode((struct input){byte, frame.at + frame.left - byte}, output);
            *byte ^= 1 << bit;
        }
    }
    ck_assert_uint_gt(refusals, 0);
    ck_assert(zstd_decode(frame, output));
}

#define BLOCK(bytes)                                                                                         \
    {                                                                                                        \
        (const uint8_t *)(bytes), sizeof(bytes) - 1                                                          \
    }

static const struct {
    struct input block;
    const char *text;
    bool is_sound;
} blocks[] = {
    {BLOCK("\x30xyz"), "xyz", true},
    {BLOCK("\x30xyz\0\0\0"), "xyz", true},
    {BLOCK("\x21xy\2\0\x10z"), "xyxyxyxz", true},
    {BLOCK("\xf0\1qrstuvwxyz012345"), "qrstuvwxyz012345", true},
    {BLOCK("\x1fx\1\0\2\x10z"), "xxxxxxxxxxxxxxxxxxxxxxz", true},
    {BLOCK("\x21xy\3\0\x10z"), "xyxyxyxz", false},
    {BLOCK("\x21xy\0\0\x10z"), "xyxyxyxz", false},
    {BLOCK("\x30xy"), "xyz", false},
    {BLOCK("\x30xyz"), "xy", false},
    {BLOCK("\x30xyz"), "xyzz", false},
};

TABLE_TEST(lz4_decodes_sound_blocks_alone, blocks)
{
    size_t size = strlen(blocks[row].text);
    struct output output = {fenced_bytes(size), .size = size};

    ck_assert_int_eq(lz4_decode(blocks[row].block, output), blocks[row].is_sound);
    if (blocks[row].is_sound)
        ck_assert_mem_eq(output.bytes, blocks[row].text, size);
}
