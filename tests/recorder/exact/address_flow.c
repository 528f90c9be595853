/* Which kernels may run without patches, on every architecture. */
#include "preload/exact/kernels/address_flow.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

static const struct {
    int architecture;
    bool is_known;
} targets[] = {{75, true}, {86, true}, {90, true}, {120, false}};

static struct machine_code *codes_for(int architecture, unsigned char **cubin, size_t *size, size_t *count)
{
    g_autofree char *name = g_strdup_printf("tests/address_sources.%d.cubin", architecture);

    ck_assert(g_file_get_contents(built_path(name), (char **)cubin, size, NULL));
    return cubin_list_code(*cubin, *size, count);
}

TABLE_TEST(only_addresses_from_arguments_are_accepted, targets)
{
    unsigned char *cubin;
    size_t size, count;
    const struct machine_code *codes = codes_for(targets[row].architecture, &cubin, &size, &count);

    ck_assert_uint_eq(count, 17);
    for (const struct machine_code *code = codes; code < codes + count; code++) {
        const char *name = (const char *)cubin + code->name_offset;
        bool is_expected = targets[row].is_known && g_str_has_prefix(name, "plain");

        ck_assert_msg(addresses_come_from_arguments(code, cubin + code->offset) == is_expected, "%s", name);
        ck_assert_uint_eq(code->system_calls, g_str_equal(name, "plain_assertion"));
    }
}

TEST(damaged_code_is_read_within_its_bounds)
{
    unsigned char *cubin;
    size_t size, count, accepted = 0;
    const struct machine_code *codes = codes_for(90, &cubin, &size, &count);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t round = 0; round < 100 * count; round++) {
        const struct machine_code *code = &codes[round % count];
        g_autofree unsigned char *bytes = g_memdup2(cubin + code->offset, code->size);

        for (int i = 0; i < 8; i++)
            bytes[g_rand_int_range(random, 0, (int)code->size)] = g_rand_int(random);
        accepted += addresses_come_from_arguments(code, bytes);
    }
    ck_assert_uint_lt(accepted, 50 * count);
}
