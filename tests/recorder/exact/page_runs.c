/* From page reports, as the collecting kernel sends them, to ranges. */
#include "preload/exact/kernels/page_runs.h"
#include "tests/support/test.h"

#include <string.h>

enum {
    BASE_PAGE = 0x7f1234,
    WINDOW_PAGES = 40,
    WINDOW = WINDOW_PAGES * PAGE_BYTES
};
#define BASE ((uint64_t)BASE_PAGE * PAGE_BYTES)

static bool touched[WINDOW];
static struct outbox outbox;
static struct page pages[2 * WINDOW_PAGES];
static struct trace_range ranges[TRACE_RANGES_MAX];
static uint32_t range_count;

static uint32_t send_page(uint32_t unit, unsigned page)
{
    uint8_t bitmap[PAGE_BYTES / 8] = {0};
    uint32_t count = 0, first = PAGE_BYTES, end = 0;

    for (uint32_t byte = 0; byte < PAGE_BYTES; byte++) {
        if (touched[page * PAGE_BYTES + byte]) {
            bitmap[byte / 8] |= 1 << byte % 8;
            first = MIN(first, byte);
            end = byte + 1;
            count++;
        }
    }
    if (!count)
        return unit;

    bool is_run = count == end - first;
    uint64_t key = (uint64_t)(TRACE_RANGE_WRITE + 1) << KEY_MODE_SHIFT | (BASE_PAGE + page);
    outbox.units[unit++ % OUTBOX_UNITS] = (struct page_report){key, first, is_run ? end : 0};
    for (size_t at = 0; !is_run && at < sizeof bitmap; at += sizeof *outbox.units)
        memcpy(&outbox.units[unit++ % OUTBOX_UNITS], bitmap + at, sizeof *outbox.units);
    return unit;
}

/* Out of order, and across the point where both the outbox and its counter wrap. */
static bool measure(void)
{
    uint32_t first = UINT32_MAX - 5, end = first;

    for (unsigned i = 0; i < WINDOW_PAGES; i++)
        end = send_page(end, i * 7 % WINDOW_PAGES);
    return join_pages(&outbox, pages, list_pages(&outbox, first, end, pages), ranges, &range_count);
}

static void assert_ranges_are_exact(void)
{
    static bool listed[WINDOW];

    for (const struct trace_range *range = ranges; range < ranges + range_count; range++) {
        ck_assert_uint_eq(range->mode, TRACE_RANGE_WRITE);
        for (uint64_t row = 0; row < range->rows; row++)
            memset(listed + (range->start - BASE) + row * range->pitch, true, range->width);
    }
    ck_assert_mem_eq(listed, touched, WINDOW);
}

TEST(a_run_across_pages_is_one_range)
{
    memset(touched + 100, true, 30 * PAGE_BYTES);
    ck_assert(measure());
    ck_assert_uint_eq(range_count, 1);
    assert_ranges_are_exact();
}

TEST(a_column_of_many_rows_fits)
{
    for (size_t at = 12; at + 4 <= WINDOW; at += 24)
        memset(touched + at, true, 4);
    ck_assert(measure());
    ck_assert_uint_lt(range_count, 100);
    assert_ranges_are_exact();
}

REPEATED_TEST(scattered_bytes_are_listed_exactly, 10)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);

    for (int i = 0; i < 500; i++)
        memset(touched + g_rand_int_range(random, 0, WINDOW - 200), true, g_rand_int_range(random, 1, 200));
    ck_assert(measure());
    assert_ranges_are_exact();
}

TEST(too_many_ranges_are_partial)
{
    for (size_t at = 0, i = 0; at + 8 <= WINDOW; at += 8, i++)
        memset(touched + at, true, 1 + i % 2);
    ck_assert(!measure());
    ck_assert_uint_eq(range_count, TRACE_RANGES_MAX);
}
