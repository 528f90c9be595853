#include "analyzer/kernel/sass/account.h"

enum {
    MOST_BOUNDS_TRIED = 32,
    MOST_BOUNDS_LISTED = 4,
};

void account_clear(struct account *account)
{
    g_clear_pointer(&account->lattices, g_array_unref);
    estimate_move(NULL, &account->run);
    estimate_move(NULL, &account->total);
}

void lattices_add(GArray **lattices, const struct lattice *added, unsigned count)
{
    if (!*lattices)
        *lattices = g_array_new(FALSE, FALSE, sizeof *added);
    g_array_append_vals(*lattices, added, count);
}

void estimate_add_start(struct estimate *estimate, uint64_t start)
{
    if (start && (!estimate->lowest || start < estimate->lowest))
        estimate->lowest = start;
}

void estimate_move(struct estimate *to, struct estimate *from)
{
    if (to && from->bounds)
        lattices_add(&to->bounds, (const struct lattice *)from->bounds->data, from->bounds->len);
    if (to) {
        estimate_add_start(to, from->lowest);
        to->happens_in_bounds |= from->happens_in_bounds;
        to->happens_at_pointer |= from->happens_at_pointer;
    }
    g_clear_pointer(&from->bounds, g_array_unref);
    *from = (struct estimate){0};
}

static bool is_covered(const GArray *certain, const struct extent *extent)
{
    for (unsigned i = 0; i < certain->len; i++)
        if (extent_covers(&g_array_index(certain, struct extent, i), extent))
            return true;
    return false;
}

/* A few extents that hold all of `lattices` that is not certain. `is_one`: and none that is. */
static GArray *uncovered_bounds(GArray *lattices, const GArray *certain, bool *is_one)
{
    GArray *bounds = g_array_new(FALSE, FALSE, sizeof(struct extent));
    struct extent hull = lattices_hull(lattices);
    bool is_whole = lattices_to_extents(lattices, MOST_BOUNDS_TRIED, bounds);

    *is_one = bounds->len == 1;
    for (unsigned i = bounds->len; i-- > 0;)
        if (is_covered(certain, &g_array_index(bounds, struct extent, i)))
            g_array_remove_index(bounds, i);
    if (!is_whole || bounds->len > MOST_BOUNDS_LISTED) {
        *is_one = true;
        g_array_set_size(bounds, 0);
        if (extent_normalize(&hull) && !is_covered(certain, &hull))
            g_array_append_val(bounds, hull);
    }
    return bounds;
}

static void add_each(GArray *accesses, struct access access, const GArray *extents)
{
    for (unsigned i = 0; i < extents->len; i++) {
        access.extent = g_array_index(extents, struct extent, i);
        g_array_append_val(accesses, access);
    }
}

bool account_list(struct account *account, struct access model, unsigned limit, GArray *accesses)
{
    struct estimate *estimate = &account->total;

    if (!account->lattices && !estimate->bounds && !estimate->lowest)
        return true;

    g_autoptr(GArray) certain = g_array_new(FALSE, FALSE, sizeof(struct extent));
    if (account->lattices && !lattices_to_extents(account->lattices, limit, certain))
        estimate_move(estimate, &(struct estimate){.bounds = g_array_ref(account->lattices)});
    model.certainty = CERTAIN;
    add_each(accesses, model, certain);

    unsigned certain_end = accesses->len;
    if (estimate->bounds) {
        struct access bound = model;
        bool is_one;
        g_autoptr(GArray) bounds = uncovered_bounds(estimate->bounds, certain, &is_one);

        bound.is_bound = true;
        bound.certainty = estimate->happens_in_bounds && is_one ? SOMEWHERE : POSSIBLE;
        add_each(accesses, bound, bounds);
    }
    if (estimate->lowest) {
        model.certainty =
            estimate->happens_at_pointer && estimate->lowest == model.extent.start ? SOMEWHERE : POSSIBLE;
        model.extent.start = estimate->lowest;
        g_array_append_val(accesses, model);
    }
    return accesses->len == certain_end;
}
