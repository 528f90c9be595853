#include "analyzer/views/summary/tallies.h"

#include "analyzer/base/compare.h"
#include "analyzer/views/amounts.h"
#include "analyzer/views/values.h"

static void free_tally(void *data)
{
    json_decref(((struct tally *)data)->row);
    g_free(data);
}

struct tallies tallies_new(void)
{
    return (struct tallies){table_new(NULL), g_ptr_array_new_with_free_func(free_tally)};
}

void tallies_clear(struct tallies *tallies)
{
    table_clear(&tallies->by_key);
    g_ptr_array_unref(tallies->list);
}

struct tally *tally_for(struct tallies *tallies, uint64_t key)
{
    struct tally *tally = table_get(&tallies->by_key, key);

    if (!tally) {
        tally = g_new0(struct tally, 1);
        table_set(&tallies->by_key, key, tally);
        g_ptr_array_add(tallies->list, tally);
    }
    return tally;
}

void tally_add(struct tally *tally, enum figure figure, uint64_t amount)
{
    uint64_t *total = &tally->figures[figure];

    *total = figure == FIGURE_LONGEST ? MAX(*total, amount) : capped_sum(*total, amount);
}

static GPtrArray *merge_equal_rows(const GPtrArray *tallies)
{
    g_autoptr(GHashTable) by_row = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *merged = g_ptr_array_new();

    for (guint i = 0; i < tallies->len; i++) {
        struct tally *tally = tallies->pdata[i];
        g_autofree char *row = json_dumps(tally->row, JSON_COMPACT);
        struct tally *first = g_hash_table_lookup(by_row, row);

        for (enum figure figure = 0; first && figure < FIGURE_END; figure++)
            tally_add(first, figure, tally->figures[figure]);
        if (!first) {
            g_hash_table_insert(by_row, g_steal_pointer(&row), tally);
            g_ptr_array_add(merged, tally);
        }
    }
    return merged;
}

static int compare_tallies(const void *left, const void *right, void *order)
{
    const struct tally *a = *(const struct tally *const *)left, *b = *(const struct tally *const *)right;

    return COMPARE(b->figures[GPOINTER_TO_UINT(order)], a->figures[GPOINTER_TO_UINT(order)]);
}

json_t *tallies_rows(struct tallies *tallies, const enum figure *figures, enum figure order)
{
    static const char *const keys[FIGURE_END] = {
        [FIGURE_COUNT] = "count",   [FIGURE_CALLS] = "calls",
        [FIGURE_FAILED] = "failed", [FIGURE_LAUNCHES] = "launches",
        [FIGURE_COPIES] = "copies", [FIGURE_BYTES] = "bytes",
        [FIGURE_TIME] = "seconds",  [FIGURE_LONGEST] = "longest_seconds"};
    g_autoptr(GPtrArray) merged = merge_equal_rows(tallies->list);
    json_t *rows = json_array();

    if (order != FIGURE_END)
        g_ptr_array_sort_with_data(merged, compare_tallies, GUINT_TO_POINTER(order));
    for (guint i = 0; i < merged->len; i++) {
        const struct tally *tally = merged->pdata[i];

        for (const enum figure *figure = figures; *figure != FIGURE_END; figure++)
            set_field(tally->row, keys[*figure],
                      (*figure >= FIGURE_TIME ? seconds_value : count_value)(tally->figures[*figure]));
        json_array_append(rows, tally->row);
    }
    return rows;
}
