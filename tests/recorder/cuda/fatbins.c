/* The choice of a cubin from what nvcc builds. */
#include "preload/cuda/code/cubin.h"
#include "preload/cuda/code/fatbin.h"
#include "tests/recorder/fence.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

static const struct {
    const char *file;
    unsigned architecture;
    enum fatbin_choice choice;
    const char *kernel;
} choices[] = {
    {"many_none.fatbin", 80, FATBIN_HAS_CUBIN, "for_800"},
    {"many_none.fatbin", 89, FATBIN_HAS_CUBIN, "for_860"},
    {"many_none.fatbin", 90, FATBIN_HAS_CUBIN, "for_900a"},
    {"many_none.fatbin", 100, FATBIN_HAS_CUBIN, "for_1000a"},
    {"many_none.fatbin", 103, FATBIN_HAS_CUBIN, "for_1000"},
    {"many_none.fatbin", 75, FATBIN_HAS_NOTHING, NULL},
    {"many_none.fatbin", 120, FATBIN_HAS_NOTHING, NULL},
    {"many_speed.fatbin", 86, FATBIN_HAS_CUBIN, "for_860"},
    {"many_size.fatbin", 86, FATBIN_HAS_CUBIN, "for_860"},
    {"with_ptx.fatbin", 75, FATBIN_HAS_NOTHING, NULL},
    {"with_ptx.fatbin", 80, FATBIN_HAS_CUBIN, "for_800"},
    {"with_ptx.fatbin", 86, FATBIN_IN_DOUBT, NULL},
    {"with_ptx.fatbin", 90, FATBIN_IN_DOUBT, NULL},
    {"namesake1.cubin", 90, FATBIN_HAS_CUBIN, "assign"},
    {"shared", 90, FATBIN_IN_DOUBT, NULL},
};

static char *contents_of(const char *file)
{
    char *bytes;

    ck_assert(
        g_file_get_contents(g_build_filename(built_path("tests/probes"), file, NULL), &bytes, NULL, NULL));
    return bytes;
}

TABLE_TEST(the_choice_is_the_drivers_or_in_doubt, choices)
{
    struct packed_cubin packed;
    size_t count;

    ck_assert_int_eq(fatbin_choose(contents_of(choices[row].file), choices[row].architecture, &packed),
                     choices[row].choice);
    if (!choices[row].kernel)
        return;

    const unsigned char *cubin = fatbin_unpack(&packed);
    const struct machine_code *code = cubin_list_code(cubin, packed.unpacked_size, &count);
    ck_assert_uint_eq(count, 1);
    ck_assert_str_eq((const char *)cubin + code->name_offset, choices[row].kernel);
}

static const struct {
    const char *file;
    enum compression compression;
} compressions[] = {{"many_speed.fatbin", COMPRESSED_BY_LZ4}, {"many_size.fatbin", COMPRESSED_BY_ZSTD}};

static uint64_t hash_of_code(const char *file, enum compression compression)
{
    struct packed_cubin packed;
    size_t count;

    ck_assert_int_eq(fatbin_choose(contents_of(file), 90, &packed), FATBIN_HAS_CUBIN);
    ck_assert_int_eq(packed.compression, compression);
    return cubin_list_code(fatbin_unpack(&packed), packed.unpacked_size, &count)->hash;
}

TABLE_TEST(compression_changes_no_code, compressions)
{
    ck_assert_uint_eq(hash_of_code(compressions[row].file, compressions[row].compression),
                      hash_of_code("many_none.fatbin", UNCOMPRESSED));
}

TEST(bad_images_are_in_doubt_and_cause_no_fault)
{
    uint8_t *pages = fenced_bytes(HOST_PAGE_BYTES);
    struct packed_cubin packed;

    memcpy(pages, contents_of("many_none.fatbin"), HOST_PAGE_BYTES);

    const void *images[] = {NULL, pages, pages + HOST_PAGE_BYTES, "neither PTX nor a binary"};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++)
        ck_assert_int_eq(fatbin_choose(images[i], 90, &packed), FATBIN_IN_DOUBT);
}

#define PTX(rest) ".version 7.0\n.target sm_75\n.address_size 64\n" rest

static const struct {
    const char *text;
    enum fatbin_choice choice;
} texts[] = {
    {PTX(".entry idle() { ret; }"), FATBIN_HAS_NOTHING},
    {PTX(".entry unused(.param .u64 place) { ret; }"), FATBIN_IN_DOUBT},
    {PTX(".global .u32 flag; .entry set() { st.global.u32 [flag], 1; }"), FATBIN_IN_DOUBT},
};

TABLE_TEST(ptx_matters_unless_it_can_reach_no_memory, texts)
{
    uint8_t *pages = fenced_bytes(HOST_PAGE_BYTES);
    size_t size = strlen(texts[row].text) + 1;
    struct packed_cubin packed;

    ck_assert_int_eq(fatbin_choose(memcpy(pages, texts[row].text, size), 90, &packed), texts[row].choice);
    ck_assert_int_eq(
        fatbin_choose(memcpy(pages + HOST_PAGE_BYTES - size, texts[row].text, size), 90, &packed),
        texts[row].choice);
}

TEST(long_ptx_matters_however_it_begins)
{
    struct packed_cubin packed;

    ck_assert_int_eq(
        fatbin_choose(g_strconcat(PTX(""), g_strnfill(5000, ' '), texts[2].text, NULL), 90, &packed),
        FATBIN_IN_DOUBT);
}
