/* Programs given as text, or that the host cannot run. */
#include "analyzer/kernel/disassembly.h"
#include "tests/analyzer/kernel/sass_cubin.h"
#include "tests/support/test.h"
#include "trace/code.h"

#define POINTER UINT64_C(0x7f0000001000)
#define OTHER   UINT64_C(0x7f0000900000)

enum {
    BASE = 0x210,
    MUTATIONS = 3000,
};

/* Lines are separated by semicolons. The arguments are two pointers. */
static char *listing_of(const char *lines)
{
    g_auto(GStrv) parts = g_strsplit(lines, ";", -1);
    GString *listing = g_string_new("\t.headerflags\t@\"EF_CUDA_SM90\"\n");

    for (unsigned i = 0; parts[i]; i++)
        g_string_append_printf(listing, "  /*%04x*/  %s ;\n", 16 * i, parts[i]);
    return g_string_free(listing, FALSE);
}

static struct footprint *footprint_of(const char *listing, uint32_t blocks)
{
    static const uint64_t arguments[] = {POINTER, OTHER};
    g_autofree struct trace_kernel *kernel = kernel_with((struct trace_parameter[]){{0, 8}, {8, 8}}, 2);
    struct trace_launch launch = {
        .grid = {blocks, 1, 1}, .block = {64, 1, 1}, .argument_bytes = sizeof arguments};
    struct program *program = program_parse(listing, strlen(listing), 90, BASE);
    struct footprint *footprint =
        program ? program_footprint(program, kernel, &launch, (const unsigned char *)arguments) : NULL;

    program_free(program);
    return footprint;
}

#define POINTER_IN_R2 "LDC.64 R2, c[0x0][0x210];"
#define STORE_AT_R0   "IMAD.WIDE R2, R0, 0x4, R2; STG.E desc[UR4][R2.64], RZ; EXIT"

static const struct {
    const char *lines;
    enum access_mode mode;
    enum certainty certainty;
    unsigned flags;
} doubts[] = {
    {"MOV R0, 0x1; NEWOP R0, R0;" POINTER_IN_R2 STORE_AT_R0, ACCESS_WRITE, SOMEWHERE, FOOTPRINT_ATTRIBUTED},
    {POINTER_IN_R2 "MOV R0, 0x1; IADD3.NEW R0, R0, 0x1, RZ;" STORE_AT_R0, ACCESS_WRITE, SOMEWHERE,
     FOOTPRINT_ATTRIBUTED},
    {POINTER_IN_R2 "MOV R0, RZ; ISETP.EQ.AND P0, PT, RZ, RZ, PT; NEWOP P0, R8; @!P0 EXIT;" STORE_AT_R0,
     ACCESS_WRITE, POSSIBLE, FOOTPRINT_ATTRIBUTED},
    {POINTER_IN_R2 "NEWOP desc[UR4][R2.64], R0; EXIT", ACCESS_UNKNOWN, POSSIBLE, 0},
    {POINTER_IN_R2 "MOV R4, R2; MOV R5, R3; CALL.ABS.NOINC R20; EXIT", ACCESS_UNKNOWN, POSSIBLE,
     FOOTPRINT_CALLS},
    {"BRA 0x7770; EXIT", ACCESS_UNKNOWN, POSSIBLE, 0},
    {"NOP", ACCESS_UNKNOWN, POSSIBLE, 0},
    {"MOV R4, 0x20; CALL.REL.NOINC 0x0; EXIT", ACCESS_UNKNOWN, POSSIBLE, 0},
};

TABLE_TEST(what_is_not_understood_is_not_certain, doubts)
{
    g_autofree char *listing = listing_of(doubts[row].lines);
    g_autofree struct footprint *footprint = footprint_of(listing, 1);

    ck_assert_uint_eq(footprint->flags & ~FOOTPRINT_NO_LOOPS, doubts[row].flags);
    ck_assert_uint_ge(footprint->count, 1);
    ck_assert_uint_eq(footprint->accesses[0].extent.start, POINTER);
    ck_assert_int_eq(footprint->accesses[0].mode, doubts[row].mode);
    ck_assert_int_eq(footprint->accesses[0].certainty, doubts[row].certainty);
}

TEST(a_prefetch_is_no_access)
{
    g_autofree char *listing = listing_of(POINTER_IN_R2 "CCTL.E.PF2 [R2]; EXIT");
    g_autofree struct footprint *footprint = footprint_of(listing, 1);

    ck_assert_uint_eq(footprint->count, 0);
    ck_assert_uint_eq(footprint->flags, FOOTPRINT_ATTRIBUTED | FOOTPRINT_EXHAUSTIVE | FOOTPRINT_NO_LOOPS);
}

TEST(predicates_survive_in_any_byte_of_a_register)
{
    g_autofree char *listing =
        listing_of(POINTER_IN_R2 "ISETP.EQ.AND P1, PT, RZ, RZ, PT; P2R.B2 R5, PR, RZ, 0x2;"
                                 "ISETP.NE.AND P1, PT, RZ, RZ, PT; P2R R5, PR, R5, 0x2; R2P PR, R5.B2, 0x2;"
                                 "@!P1 EXIT; MOV R0, RZ;" STORE_AT_R0);
    g_autofree struct footprint *footprint = footprint_of(listing, 1);

    ck_assert_uint_eq(footprint->count, 1);
    ck_assert_int_eq(footprint->accesses[0].certainty, CERTAIN);
}

TEST(a_lane_that_skips_the_write_of_a_uniform_register_does_not_keep_the_old_value)
{
    g_autofree char *listing =
        listing_of(POINTER_IN_R2 "S2R R4, SR_TID.X; ISETP.EQ.AND P0, PT, R4, RZ, PT; UMOV UR4, URZ;"
                                 "MOV R5, 0x8; @P0 R2UR UR4, R5; MOV R0, UR4;" STORE_AT_R0);
    g_autofree struct footprint *footprint = footprint_of(listing, 1);

    ck_assert_uint_eq(footprint->count, 2);
    ck_assert_uint_eq(footprint->accesses[0].extent.start, POINTER + 32);
    ck_assert_int_ne(footprint->accesses[1].certainty, CERTAIN);
}

static const struct {
    const char *lines;
    unsigned flags;
} durations[] = {
    {"S2R R0, SR_CLOCKLO; EXIT", FOOTPRINT_NO_LOOPS},
    {"FSETP.GT.AND P0, PT, R0, R1, PT; @P0 BRA 0x0; EXIT", 0},
    {"CS2R R0, SR_CLOCKLO; ISETP.GT.AND P0, PT, R0, R4, PT; @P0 BRA 0x0; EXIT", FOOTPRINT_SLEEPS},
    {"NANOSLEEP 0x100; @P0 BRA 0x0; EXIT", FOOTPRINT_SLEEPS},
    {"NANOSLEEP.SYNCS 0x100; @P0 BRA 0x0; EXIT", 0},
};

TABLE_TEST(loops_and_sleeps_show_though_they_touch_nothing, durations)
{
    g_autofree char *listing = listing_of(durations[row].lines);
    g_autofree struct footprint *footprint = footprint_of(listing, 1);

    ck_assert_uint_eq(footprint->flags & (FOOTPRINT_NO_LOOPS | FOOTPRINT_SLEEPS), durations[row].flags);
}

TEST(the_largest_grid_is_one_extent)
{
    g_autofree char *listing = listing_of(POINTER_IN_R2 "S2R R0, SR_CTAID.X;" STORE_AT_R0);
    g_autofree struct footprint *footprint = footprint_of(listing, INT32_MAX);

    ck_assert_uint_eq(footprint->count, 1);
    ck_assert_uint_eq(footprint->accesses[0].extent.width, 4 * (uint64_t)INT32_MAX);
}

TEST(text_without_instructions_is_no_program)
{
    ck_assert_ptr_null(footprint_of("", 1));
    ck_assert_ptr_null(footprint_of("/*\n/*00\n/*0000*/\n/*0000*/ @P0 ;\nnvdisasm fatal", 1));
}

TEST(damaged_text_is_survived)
{
    static const char alphabet[] = "0123456789RUPZT.,[]+-!~@ \nx";
    g_autofree char *intact = listing_of(
        POINTER_IN_R2
        "S2R R0, SR_TID.X; IADD3 R1, R1, -0x10, RZ; STL.64 [R1+0x8], R2; LDG.E.128 R4, desc[UR4][R2.64+0x10];"
        "ISETP.GE.U32.AND P0, PT, R0, R4, PT; @P0 BRA 0xa0; LEA.HI.X.SX32 R5, R0, R3, 0x1, P0; PRMT R0, R0, "
        "0x9910, RZ;"
        "SHF.R.U32.HI R0, RZ, 0x5, R0; LOP3.LUT P1, R0, R0, 0x7, RZ, 0xc0, !PT; R2P PR, R0, 0x3; UBLKCP.G.S "
        "[UR4], [UR6], UR7;"
        "HFMA2 R5, -RZ, RZ, 0, 5.96e-08; @P1 BRX R4 -0x10; LDL.64 R2, [R1+0x8];" STORE_AT_R0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (unsigned i = 0; i < MUTATIONS; i++) {
        g_autofree char *listing = g_strdup(intact);

        for (unsigned change = 0; change <= i % 8; change++)
            listing[g_rand_int(random) % strlen(intact)] = alphabet[g_rand_int(random) % strlen(alphabet)];
        g_free(footprint_of(listing, 2));
    }
}

static const struct {
    unsigned architecture;
    const char *advice;
} refusals[] = {{61, "sm_61 is too old to be read"}, {70, "may be too new"}, {120, "may be too old"}};

TABLE_TEST(a_refusal_says_which_nvdisasm_would_do, refusals)
{
    g_autofree struct trace_code *piece = g_malloc0(sizeof *piece + 16);
    g_autoptr(GPtrArray) pieces = g_ptr_array_new(), codes = g_ptr_array_new();
    struct code code = {.architecture = refusals[row].architecture, .size = 16, .pieces = pieces};
    g_autoptr(GError) error = NULL;

    piece->size = 16;
    g_ptr_array_add(pieces, piece);
    g_ptr_array_add(codes, &code);
    code_disassemble("/bin/false", codes, &error);
    assert_contains(error->message, refusals[row].advice);
}
