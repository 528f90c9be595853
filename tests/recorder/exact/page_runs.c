/* From page reports, as the collecting kernel sends them, to ranges. */
#include "preload/exact/kernels/page_runs.h"
#include "tests/support/test.h"

#include <string.h>

enum {
    WINDOW = 1 << 20
};
#define BASE UINT64_C(0x7f1234000000)

static bool touched[TRACE_RANGE_ATOMIC + 1][WINDOW];
static GHashTable *bitmaps; /* by key, as the GPU's table */
static struct outbox outbox;
static struct page pages[2 * SLOT_COUNT];
static struct range_list list;

static void touch(enum trace_range_mode mode, size_t offset, unsigned scale, size_t granules)
{
    if (!bitmaps)
        bitmaps = g_hash_table_new(NULL, NULL);
    memset(touched[mode] + offset, true, granules << scale);
    for (uint64_t address = BASE + offset; granules--; address += 1 << scale) {
        void *key = (void *)page_key(0, mode, scale, address);
        uint32_t granule = (address >> scale) % PAGE_GRANULES;

        if (!g_hash_table_contains(bitmaps, key))
            g_hash_table_insert(bitmaps, key, g_malloc0(PAGE_GRANULES / 8));
        ((uint8_t *)g_hash_table_lookup(bitmaps, key))[granule / 8] |= 1 << granule % 8;
    }
}

static void send_page(void *key, void *bits, void *next_unit)
{
    const uint8_t *bitmap = bits;
    uint32_t count = 0, first = PAGE_GRANULES, end = 0, *unit = next_unit;

    for (uint32_t granule = 0; granule < PAGE_GRANULES; granule++) {
        if (bitmap[granule / 8] >> granule % 8 & 1) {
            first = MIN(first, granule);
            end = granule + 1;
            count++;
        }
    }

    bool is_run = count == end - first;
    outbox.units[(*unit)++ % OUTBOX_UNITS] = (struct page_report){(uintptr_t)key, first, is_run ? end : 0};
    for (size_t at = 0; !is_run && at < PAGE_GRANULES / 8; at += sizeof *outbox.units)
        memcpy(&outbox.units[(*unit)++ % OUTBOX_UNITS], bitmap + at, sizeof *outbox.units);
}

/* Out of order, and across the point where both the outbox and its counter wrap. */
static bool measure(void)
{
    uint32_t first = UINT32_MAX - 5, end = first;

    g_hash_table_foreach(bitmaps, send_page, &end);
    return join_pages(&outbox, pages, list_pages(&outbox, first, end, pages), &list);
}

static void assert_ranges_are_exact(void)
{
    static bool listed[TRACE_RANGE_ATOMIC + 1][WINDOW];

    for (const struct trace_range *range = list.ranges; range < list.ranges + list.count; range++)
        for (uint64_t row = 0; row < range->rows; row++)
            memset(listed[range->mode] + (range->start - BASE) + row * range->pitch, true, range->width);
    ck_assert(memcmp(listed, touched, sizeof touched) == 0);
}

REPEATED_TEST(a_misaligned_run_is_one_range_at_any_scale, LARGEST_SCALE + 1)
{
    touch(TRACE_RANGE_WRITE, 101, row, WINDOW / 2 >> row);
    ck_assert(measure());
    ck_assert_uint_eq(list.count, 1);
    assert_ranges_are_exact();
}

TEST(rows_that_lie_in_many_planes_are_one_range)
{
    for (size_t start = 0; start + 1001 <= WINDOW; start += 1001) {
        touch(TRACE_RANGE_READ, start, 5, 31);
        touch(TRACE_RANGE_READ, start + 992, 0, 9);
    }
    ck_assert(measure());
    ck_assert_uint_eq(list.count, 1);
    assert_ranges_are_exact();
}

TEST(a_column_of_many_rows_fits)
{
    for (size_t at = 12; at + 4 <= WINDOW; at += 24)
        touch(TRACE_RANGE_WRITE, at, 2, 1);
    ck_assert(measure());
    ck_assert_uint_lt(list.count, 100);
    assert_ranges_are_exact();
}

REPEATED_TEST(scattered_and_overlapping_runs_are_listed_exactly, 10)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);

    for (int i = 0; i < 10000; i++) {
        enum trace_range_mode mode = g_rand_int_range(random, 0, TRACE_RANGE_ATOMIC + 1);
        size_t offset = g_rand_int_range(random, 0, WINDOW - 512);
        unsigned scale = g_rand_int_range(random, 0, 8);

        touch(mode, offset, scale, g_rand_int_range(random, 1, 4));
    }
    ck_assert(measure());
    ck_assert_uint_gt(list.count, TRACE_RANGES_MAX);
    assert_ranges_are_exact();
}

TEST(too_many_ranges_of_one_mode_leave_the_others_whole)
{
    for (size_t at = 0, i = 0; at + 8 <= WINDOW; at += 8, i++)
        touch(TRACE_RANGE_READ, at, 0, 1 + i % 2);
    touch(TRACE_RANGE_WRITE, 64, 4, 3);
    ck_assert(!measure());
    ck_assert_uint_eq(list.count, RANGES_OF_CUT_LIST + 1);
    ck_assert_uint_eq(list.ranges[RANGES_OF_CUT_LIST].start, BASE + 64);
    ck_assert_uint_eq(list.ranges[RANGES_OF_CUT_LIST].width, 48);
}
