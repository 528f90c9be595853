#include "analyzer/job/grid.h"

#include "analyzer/job/words.h"

enum {
    MOST_ROWS = 24
};

static void clear_row(void *data)
{
    struct grid_row *row = data;

    g_free(row->ranks);
    for (unsigned i = 0; i < GRID_COLUMNS; i++)
        g_free(row->cells[i]);
}

static void fill_cells(struct grid_row *row, const struct channel *channel, const struct party *party,
                       uint64_t first)
{
    for (unsigned i = 0; party && i < GRID_COLUMNS; i++) {
        const struct collective *call = party_call(channel, party, first + i);

        if (!call)
            continue;
        struct collective_arguments arguments = call->arguments;

        if (channel->id.kind == TRACE_CHANNEL_SENDS)
            arguments.kind = party->receives ? TRACE_RECEIVE : TRACE_SEND;
        row->cells[i] = arguments_phrase(&arguments);
    }
}

static bool rows_are_alike(const struct grid_row *a, const struct grid_row *b)
{
    for (unsigned i = 0; i < GRID_COLUMNS; i++)
        if (g_strcmp0(a->cells[i], b->cells[i]))
            return false;
    return a->is_odd == b->is_odd;
}

/* `groups` has the members of each row. Half of the rows are kept for the odd ranks. */
static void add_row(GArray *rows, GPtrArray *groups, struct grid_row *row, const struct member *member)
{
    unsigned at = 0, of_its_sort = 0;

    for (; at < rows->len && !rows_are_alike(row, &g_array_index(rows, struct grid_row, at)); at++)
        of_its_sort += g_array_index(rows, struct grid_row, at).is_odd == row->is_odd;
    if (at == rows->len && of_its_sort < MOST_ROWS / 2) {
        g_array_append_vals(rows, row, 1);
        g_ptr_array_add(groups, members_new());
    } else {
        clear_row(row);
    }
    if (at < rows->len)
        g_array_append_vals(groups->pdata[at], member, 1);
}

struct collective_grid *grid_new(const struct job *job, const struct channel *channel, uint64_t marked,
                                 const GArray *odd)
{
    const struct communicator *communicator = communicator_of(job, channel->id);
    g_autoptr(GArray) all = channel_attendance(job, channel);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) odd_ranks = g_hash_table_new(NULL, NULL);
    struct collective_grid grid = {communicator_phrase(communicator),
                                   marked - MIN(marked - 1, GRID_COLUMNS / 2), marked,
                                   g_array_new(false, false, sizeof(struct grid_row))};

    g_array_set_clear_func(grid.rows, clear_row);
    for (unsigned i = 0; i < odd->len; i++)
        g_hash_table_add(odd_ranks, GUINT_TO_POINTER(g_array_index(odd, struct member, i).rank));
    for (unsigned i = 0; i < all->len; i++) {
        const struct attendance *each = &g_array_index(all, struct attendance, i);
        struct grid_row row = {.is_odd =
                                   g_hash_table_contains(odd_ranks, GUINT_TO_POINTER(each->member.rank))};

        fill_cells(&row, channel, each->party, grid.first);
        add_row(grid.rows, groups, &row, &each->member);
    }
    for (unsigned i = 0; i < groups->len; i++)
        g_array_index(grid.rows, struct grid_row, i).ranks =
            ranks_phrase(job, communicator, groups->pdata[i]);
    return g_memdup2(&grid, sizeof grid);
}

void grid_free(struct collective_grid *grid)
{
    if (!grid)
        return;
    g_array_unref(grid->rows);
    g_free(grid->title);
    g_free(grid);
}
