/* The model's containers, against plain arrays. */
#include "analyzer/base/recent.h"
#include "analyzer/base/table.h"
#include "analyzer/model/order/pending_returns.h"
#include "tests/support/test.h"

enum {
    SEEDS = 5,
    ROUNDS = 2000,
    KEYS = 100,
    CLOCKS = 4
};

REPEATED_TEST(a_table_agrees_with_an_array, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    struct table table = table_new(g_free);
    uint64_t keys[KEYS] = {0};
    void *values[KEYS] = {0};
    unsigned wrong = 0;

    for (unsigned i = 1; i < KEYS; i++)
        keys[i] = (uint64_t)g_rand_int(random) << 32 | i;
    for (int round = 0; round < ROUNDS; round++) {
        int changed = g_rand_int_range(random, 0, KEYS);

        values[changed] = g_rand_boolean(random) ? g_malloc(1) : NULL;
        table_set(&table, keys[changed], values[changed]);
        for (unsigned i = 0; i < KEYS; i++)
            wrong += table_get(&table, keys[i]) != values[i];
    }
    ck_assert_uint_eq(wrong, 0);
    table_clear(&table);
}

TEST(recent_keys_stay_and_old_ones_go)
{
    struct recent recent = recent_new(KEYS, NULL);

    for (uint64_t key = 0; key < ROUNDS; key++)
        recent_insert(&recent, key, &recent);
    ck_assert_ptr_nonnull(recent_lookup(&recent, ROUNDS - KEYS));
    ck_assert_ptr_null(recent_lookup(&recent, ROUNDS - 2 * KEYS - 1));
    recent_clear(&recent);
}

REPEATED_TEST(exits_come_out_in_order, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    g_autoptr(GPtrArray) exits = g_ptr_array_new();
    uint64_t previous = 0;

    for (unsigned i = 0; i < KEYS; i++)
        exits_add(exits, &(struct exit){.call.head.entry = g_rand_int(random)});
    for (unsigned i = 0; i < KEYS; i++) {
        g_autofree struct exit *exit = exits_take(exits);

        ck_assert_uint_ge(call_exit(&exit->call), previous);
        previous = call_exit(&exit->call);
    }
}

REPEATED_TEST(joined_clocks_know_the_later_of_each_tick, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    struct timeline *timelines = g_new0(struct timeline, KEYS);
    struct clock clocks[CLOCKS] = {0};
    tick known[CLOCKS][KEYS] = {0};
    unsigned wrong = 0;

    for (unsigned i = 0; i < KEYS; i++)
        timelines[i].index = i;
    for (tick now = 1; now < ROUNDS; now++) {
        int side = g_rand_int_range(random, 0, CLOCKS), other = g_rand_int_range(random, 0, CLOCKS);
        int chosen = g_rand_int_range(random, 0, KEYS);
        bool joins = now % (1 + 20 * row) == 0;

        if (now % 4 == 0)
            timelines[g_rand_int_range(random, 0, KEYS)].done = now - 1;
        clock_advance(&clocks[side], &timelines[chosen], known[side][chosen] = now);
        clock_share(&clocks[other]);
        if (joins)
            clock_join(&clocks[side], &clocks[other]);
        for (unsigned i = 0; i < KEYS; i++) {
            known[side][i] = MAX(known[side][i], joins ? known[other][i] : 0);
            wrong += clock_knows(&clocks[side], &timelines[i]) != MAX(known[side][i], timelines[i].done);
        }
    }
    ck_assert_uint_eq(wrong, 0);
    for (unsigned i = 0; i < CLOCKS; i++)
        clock_clear(&clocks[i]);
    g_free(timelines);
}
