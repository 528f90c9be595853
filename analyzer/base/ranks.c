#include "analyzer/base/ranks.h"

#include "analyzer/base/compare.h"

#include <inttypes.h>

enum {
    MOST_RUNS = 16
};

struct run {
    uint64_t first, end;
};

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static GArray *runs_of(GArray *ranks)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct run));

    g_array_sort(ranks, by_value);
    for (guint i = 0; i < ranks->len; i++) {
        uint64_t rank = g_array_index(ranks, uint32_t, i);
        struct run *last = i ? &g_array_index(runs, struct run, runs->len - 1) : NULL;

        if (last && rank <= last->end)
            last->end = rank + 1;
        else
            g_array_append_vals(runs, &(struct run){rank, rank + 1}, 1);
    }
    return runs;
}

static char *runs_text(const GArray *list)
{
    const struct run *runs = (const void *)list->data;
    GString *text = g_string_new(list->len == 1 && runs->end == runs->first + 1 ? "rank" : "ranks");
    uint64_t more = 0;

    for (guint i = 0; i < list->len; i++) {
        if (i >= MOST_RUNS) {
            more += runs[i].end - runs[i].first;
            continue;
        }
        g_string_append_printf(text, "%s %" PRIu64, i ? "," : "", runs[i].first);
        if (runs[i].end > runs[i].first + 1)
            g_string_append_printf(text, "-%" PRIu64, runs[i].end - 1);
    }
    if (more)
        g_string_append_printf(text, " and %" PRIu64 " more", more);
    return g_string_free(text, FALSE);
}

char *ranks_text(GArray *ranks)
{
    g_autoptr(GArray) runs = runs_of(ranks);

    return runs_text(runs);
}

char *other_ranks_text(GArray *ranks, guint32 size)
{
    g_autoptr(GArray) runs = runs_of(ranks);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(struct run));
    uint64_t from = 0;

    for (guint i = 0; i <= runs->len; i++) {
        struct run next = i < runs->len ? g_array_index(runs, struct run, i) : (struct run){size, size};

        if (from < MIN(next.first, size))
            g_array_append_vals(others, &(struct run){from, MIN(next.first, size)}, 1);
        from = next.end;
    }
    return others->len ? runs_text(others) : NULL;
}
