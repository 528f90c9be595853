/* Copies through tensor maps: the kernels of tests/kernels/tensor_maps.cu, with maps that a driver encoded.
 */
#include "analyzer/kernel/sass/tensor_map.h"
#include "tests/analyzer/kernel/sass_cubin.h"
#include "tests/support/test.h"

#define TABLE  UINT64_C(0x7f0000000000)
#define SOURCE UINT64_C(0x7f0001000000)
#define TARGET UINT64_C(0x7f0002000000)

/* float32, 11 rows of 256 that lie 4096 bytes apart, in boxes of 2 rows of 32. */
#define MATRIX(address)                                                                                      \
    {                                                                                                        \
        address, 0x0000010000000390, 0, 0, 0x0000000a000000ff, 0, 0x1f00000000000000, 1                      \
    }

static const struct {
    unsigned architecture;
    uint16_t source_offset;
} layouts[] = {{90, 0x30}, {100, 0x40}, {120, 0x40}};

/* An access is its mode, certainty, start within the buffer, width and rows. */
static const struct copy {
    const char *kernel;
    int x, y;
    const char *expected;
} copies[] = {
    {"one_tile", 32, 3, "source R 12416+128x2, target W 12416+128x2, exhaustive"},
    {"one_tile", 240, 10, "source R 41920+64x1, target W 41920+64x1, exhaustive"},
    {"one_tile", -8, -1, "source R 0+96x1, target W 0+96x1, exhaustive"},
    {"one_tile", 256, 0, "exhaustive"},
    {"tile_per_block", 256, 0, "source R 0+1024x8, target W 0+128x8, exhaustive"},
    {"tile_per_block", 64, 6, "source R 24576+256x5, target W 24576+128x5, exhaustive"},
    {"predicated", 0, 2, "target W 8192+128x2, exhaustive"},
    {"reduces", 0, 2, "target A 8192+128x2, exhaustive"},
    {"tile_from_data", 0, 0, "table R 0+4x1, target W* 0+1024x11 bound, attributed"},
    {"under_data", 0, 0, "table R 0+4x1, target W? 0+1024x11 bound, attributed"},
    {"elected_among_some", 0, 0, "table U? 0+1x1, source U? 0+1x1, target U? 0+1x1, unknown"},
    {"map_in_memory", 0, 0, "table U? 0+1x1, map on the device"},
};

static char *describe(const struct footprint *footprint)
{
    static const char *const names[] = {"table", "source", "target"}, *const marks[] = {"?", "*", ""};
    GString *text = g_string_new(NULL);

    for (const struct access *access = footprint->accesses; access < footprint->accesses + footprint->count;
         access++) {
        const struct extent *extent = &access->extent;

        ck_assert(extent->rows == 1 || extent->pitch == 4096);
        g_string_append_printf(text, "%s %c%s %d+%dx%d%s, ", names[(extent->start - TABLE) >> 24],
                               "URAW"[access->mode], marks[access->certainty],
                               (int)(extent->start & 0xffffff), (int)extent -> width, (int)extent -> rows,
                               access -> is_bound ? " bound" : "");
    }
    g_string_append(text, footprint->flags & FOOTPRINT_DEVICE_MAP   ? "map on the device"
                          : footprint->flags & FOOTPRINT_EXHAUSTIVE ? "exhaustive"
                          : footprint->flags & FOOTPRINT_ATTRIBUTED ? "attributed"
                                                                    : "unknown");
    return g_string_free(text, FALSE);
}

TABLE_TEST(a_copy_touches_its_tile_or_lies_within_the_tensor, layouts)
{
    g_autoptr(GHashTable) programs = programs_in("tensor_maps", layouts[row].architecture);
    uint16_t source = layouts[row].source_offset, target = source + 128;
    g_autofree struct trace_kernel *kernel =
        kernel_with((struct trace_parameter[]){{0, 8}, {8, 4}, {12, 4}, {source, 128}, {target, 128}}, 5);
    struct trace_launch launch = {.grid = {4, 1, 1}, .block = {64, 1, 1}, .argument_bytes = target + 128};
    uint64_t arguments[40] = {TABLE};

    memcpy(&arguments[source / 8], (uint64_t[])MATRIX(SOURCE), TENSOR_MAP_BYTES);
    memcpy(&arguments[target / 8], (uint64_t[])MATRIX(TARGET), TENSOR_MAP_BYTES);
    for (const struct copy *copy = copies; copy < copies + G_N_ELEMENTS(copies); copy++) {
        arguments[1] = (uint64_t)copy->y << 32 | (uint32_t)copy->x;

        g_autofree struct footprint *footprint = program_footprint(
            g_hash_table_lookup(programs, copy->kernel), kernel, &launch, (const unsigned char *)arguments);
        g_autofree char *found = describe(footprint);
        ck_assert_str_eq(found, copy->expected);
        ck_assert(footprint->flags & FOOTPRINT_BULK_COPIES);
    }
}

/* From launches of cuBLAS and cuDNN on an H200, but for the last three. */
static const struct {
    uint64_t words[TENSOR_MAP_BYTES / 8];
    uint64_t size; /* of the tensor, from its first byte to its last; 0 if it cannot be told */
    bool has_plain_tiles;
} maps[] = {
    {{SOURCE, 0x10000046522, 0x1000000000000000, 0, 0x1fff000007ff, 0, 0x3f00000000000000, 0x3f},
     8192 * 2048 * 2,
     true},
    {{SOURCE, 0x10000060b2, 0x4000000004000, 0, 0x3ff0000007f, 0x10000000f, 0x3f000e0000000000, 0x7f},
     2 * 16 * 1024 * 128 * 2,
     true},
    {{SOURCE, 0x1000046543, 0xc40000000380, 0xc400, 0x370000007f, 0x37, 0x3f0000000000000f, 0x7f03ff03ff},
     16 * 56 * 56 * 128 * 2,
     false},
    {{SOURCE, 0x0000010000000390, 0, 0, 0xa000000ff, 0, 0x1f00000800000000, 1},
     10 * 4096 + 1024,
     false}, /* every other row */
    {{SOURCE, 0x0000010000000b90, 0, 0, 0xa000000ff, 0, 0x1f00000000000000, 1}, 0, false}, /* interleaved */
    {{SOURCE, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}, 0, false},
};

TABLE_TEST(a_map_gives_the_extent_of_its_tensor, maps)
{
    struct tensor_map map;

    ck_assert_int_eq(tensor_map_decode((const unsigned char *)maps[row].words, &map), maps[row].size != 0);
    if (!maps[row].size)
        return;

    struct lattice extent = tensor_map_extent(&map);
    ck_assert_uint_eq(extent.start, SOURCE);
    ck_assert_uint_eq(lattice_end(&extent) - SOURCE, maps[row].size);
    ck_assert_int_eq(map.has_plain_tiles, maps[row].has_plain_tiles);
}
