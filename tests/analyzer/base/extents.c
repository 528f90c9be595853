/* Extents and the interval tree, against brute force. */
#include "analyzer/base/columns.h"
#include "analyzer/base/extent.h"
#include "analyzer/base/intervals.h"
#include "tests/support/test.h"

enum {
    SPACE = 1024,
    SEEDS = 4,
    ROUNDS = 10000,
    INTERVALS = 64
};

/* Marks its bytes before it is normalized. Few pitches, so that equal ones are common. */
static struct extent random_extent(GRand *random, bool *bytes)
{
    struct extent extent;

    extent.start = g_rand_int_range(random, 0, 96);
    extent.width = g_rand_int_range(random, 1, 9);
    extent.rows = g_rand_int_range(random, 1, 13);
    extent.pitch = 4 * g_rand_int_range(random, 0, 6);
    extent.slices = g_rand_boolean(random) ? 1 : g_rand_int_range(random, 1, 5);
    extent.slice_pitch = 2 * g_rand_int_range(random, 0, 64);
    for (uint64_t slice = 0; slice < extent.slices; slice++)
        for (uint64_t line = 0; line < extent.rows; line++)
            memset(bytes + extent.start + slice * extent.slice_pitch + line * extent.pitch, true,
                   extent.width);
    ck_assert(extent_normalize(&extent));
    return extent;
}

REPEATED_TEST(extents_agree_with_their_bytes, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);

    for (int round = 0; round < ROUNDS; round++) {
        bool in_a[SPACE] = {0}, in_b[SPACE] = {0}, overlap = false, covers = true;
        struct extent a = random_extent(random, in_a), b = random_extent(random, in_b);
        uint64_t shared = 0, end = 0;

        for (int byte = 0; byte < SPACE; byte++) {
            overlap |= in_a[byte] && in_b[byte];
            covers &= in_a[byte] || !in_b[byte];
            end = in_a[byte] ? (uint64_t)byte + 1 : end;
        }
        ck_assert_msg(extents_overlap(&a, &b, &shared) == overlap &&
                          (!overlap || (in_a[shared] && in_b[shared])) &&
                          (covers || !extent_covers(&a, &b)) && extent_end(&a) == end,
                      "round %d", round);

        struct extent third = random_extent(random, in_b);
        ck_assert(!overlap ||
                  columns_may_meet(columns_of(&a), columns_join(columns_of(&b), columns_of(&third))));
    }
}

static const struct extent unusable[] = {
    {.width = 0, .rows = 1, .slices = 1},
    {.width = 1, .rows = 0, .slices = 1},
    {.start = UINT64_MAX, .width = 1, .rows = 1, .slices = 1},
    {.width = 1, .rows = UINT64_MAX, .pitch = 2, .slices = 1},
    {.width = 1, .rows = 1, .slices = 3, .slice_pitch = UINT64_MAX},
};

TABLE_TEST(empty_and_overflowing_extents_are_refused, unusable)
{
    struct extent extent = unusable[row];

    ck_assert(!extent_normalize(&extent));
}

static void assert_finds_exactly(struct interval *root, const struct interval *all, const bool *inserted,
                                 uint64_t start, uint64_t end)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    unsigned expected = 0, missing = 0;

    for (struct interval *at = intervals_first(root, start, end); at; at = intervals_next(at, start, end))
        g_ptr_array_add(found, at);
    for (int i = 0; i < INTERVALS; i++) {
        if (inserted[i] && all[i].start < end && start < all[i].end) {
            expected++;
            missing += !g_ptr_array_find(found, &all[i], NULL);
        }
    }
    ck_assert_msg(!missing && found->len == expected, "found %u of %u, missing %u", found->len, expected,
                  missing);
}

REPEATED_TEST(the_tree_agrees_with_a_list, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    struct interval all[INTERVALS] = {0}, *root = NULL;
    bool inserted[INTERVALS] = {0};

    for (int round = 0; round < ROUNDS; round++) {
        int i = g_rand_int_range(random, 0, INTERVALS);
        uint64_t start = g_rand_int_range(random, 0, 100);

        if (inserted[i]) {
            intervals_remove(&root, &all[i]);
        } else {
            all[i].start = g_rand_int_range(random, 0, 100);
            all[i].end = all[i].start + g_rand_int_range(random, 1, 30);
            intervals_insert(&root, &all[i]);
        }
        inserted[i] = !inserted[i];
        assert_finds_exactly(root, all, inserted, start, start + g_rand_int_range(random, 1, 10));
    }
}

TEST(columns_of_one_matrix_are_told_apart_in_any_row)
{
    struct extent column = {4096, 4, 64, 400, 1, 0}, next = column, lower = column;

    next.start += 4;
    lower.start += 8 * column.pitch + 8;

    struct columns both = columns_join(columns_of(&column), columns_of(&next));
    ck_assert(!columns_may_meet(both, columns_of(&lower)));
    lower.start--;
    ck_assert(columns_may_meet(both, columns_of(&lower)));
}
