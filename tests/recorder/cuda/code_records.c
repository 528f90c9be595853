/* Malformed definitions of code and footprints. */
#include "analyzer/read/code_records.h"
#include "tests/support/test.h"

static const struct trace_access bad_accesses[] = {
    {.width = 0, .rows = 1, .slices = 1},
    {.start = UINT64_MAX, .width = 2, .rows = 1, .slices = 1},
    {.width = 1, .rows = UINT64_MAX, .pitch = 2, .slices = 1},
    {.width = 1, .rows = 1, .slices = 1, .mode = ACCESS_WRITE + 1},
    {.width = 1, .rows = 1, .slices = 1, .certainty = CERTAIN + 1},
    {.width = 1, .rows = 1, .slices = 1, .parameter = -2},
};

TABLE_TEST(a_bad_access_spoils_its_footprint, bad_accesses)
{
    size_t size = sizeof(struct trace_footprint) + sizeof(struct trace_access);
    struct trace_footprint *footprint = g_alloca(size);

    *footprint = (struct trace_footprint){.head.record.words = size / 8, .count = 1};
    footprint->accesses[0] = (struct trace_access){.width = 1, .rows = 1, .slices = 1};
    ck_assert(footprint_is_sound(footprint));
    footprint->accesses[0] = bad_accesses[row];
    ck_assert(!footprint_is_sound(footprint));
}

TEST(contents_must_fit_their_record)
{
    struct trace_footprint footprint = {.head.record.words = sizeof footprint / 8, .count = 1};
    struct trace_code code = {.head.record.words = sizeof code / 8, .total_size = 16, .size = 16};

    ck_assert(!footprint_is_sound(&footprint));
    ck_assert(!code_is_sound(&code));
}
