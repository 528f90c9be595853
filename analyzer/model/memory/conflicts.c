#include "analyzer/model/memory/conflicts.h"

enum {
    /* After this many harmless neighbours, only the subtrees that may hold a conflict are searched. */
    MOST_NEIGHBOURS = 16,
    /* An implied bound may span a whole pool, and its conflicts are only notes. */
    MOST_IMPLIED_CONFLICTS = 8,
};

struct search {
    const struct placed_access *placed;
    const struct clock *clock;
    GArray *conflicts;
    unsigned most; /* it stops once there are this many conflicts */
};

static struct interval **tree_of(const struct placed_access *placed)
{
    return placed->is_implied ? &placed->region->implied_bounds : &placed->region->accesses;
}

void unplace_access(struct placed_access *placed)
{
    if (placed->in_tree)
        intervals_remove(tree_of(placed), &placed->interval);
    placed->in_tree = false;
}

/* Whatever would conflict with `replaced` from now on also conflicts with `placed`, as surely. */
static bool supersedes(const struct placed_access *placed, const struct placed_access *replaced)
{
    const struct access *newer = &placed->access, *older = &replaced->access;

    if (newer->certainty != CERTAIN && !placed->is_implied &&
        (placed->operation->site.kernel != replaced->operation->site.kernel ||
         newer->is_bound != older->is_bound || !extent_covers(&older->extent, &newer->extent)))
        return false;
    return (newer->mode == older->mode || newer->mode == ACCESS_WRITE) &&
           newer->certainty >= older->certainty &&
           (older->certainty != SOMEWHERE || newer->certainty == SOMEWHERE) &&
           extent_covers(&newer->extent, &older->extent);
}

static bool is_change(const struct placed_access *placed)
{
    return placed->access.mode > ACCESS_READ || (placed->is_implied && placed->access.mode == ACCESS_UNKNOWN);
}

static bool comes_before(const struct search *search, const struct timeline *timeline, tick tick)
{
    return timeline == search->placed->operation->timeline ||
           (search->clock && tick <= clock_knows(search->clock, timeline));
}

/* A library may spread one call over streams of its own. */
static bool in_one_library_call(const struct operation *a, const struct operation *b)
{
    return a->library && b->library && a->library->serial && a->library->serial == b->library->serial &&
           a->replay.tick == b->replay.tick;
}

/* The two are not ordered. */
static bool note_conflict(const struct search *search, const struct placed_access *earlier)
{
    struct conflict conflict = {earlier, search->placed, 0};

    if (!search->clock || !(is_change(earlier) || is_change(conflict.later)) ||
        in_one_library_call(earlier->operation, conflict.later->operation) ||
        !extents_overlap(&earlier->access.extent, &conflict.later->access.extent, &conflict.address))
        return false;
    g_array_append_val(search->conflicts, conflict);
    return true;
}

/* Worked out on demand, since most trees are never searched this way. */
static const struct access_summary *summary_of(struct interval *node)
{
    struct placed_access *placed = (struct placed_access *)node;
    struct access_summary *summary = &placed->subtree;

    if (node->is_summarized)
        return summary;
    *summary = (struct access_summary){placed->operation->timeline, placed->operation->tick,
                                       is_change(placed) ? node->end : 0, columns_of(&placed->access.extent)};
    for (int side = 0; side < 2; side++) {
        const struct access_summary *part = node->below[side] ? summary_of(node->below[side]) : summary;

        if (part->timeline != summary->timeline)
            summary->timeline = NULL;
        summary->newest = MAX(summary->newest, part->newest);
        summary->furthest_change = MAX(summary->furthest_change, part->furthest_change);
        summary->columns = columns_join(summary->columns, part->columns);
    }
    node->is_summarized = true;
    return summary;
}

static bool may_hold_conflict(const struct search *search, struct interval *node)
{
    uint64_t start = search->placed->interval.start;

    if (!node || node->furthest <= start || search->conflicts->len >= search->most)
        return false;

    const struct access_summary *summary = summary_of(node);
    return (is_change(search->placed) || summary->furthest_change > start) &&
           !(summary->timeline && comes_before(search, summary->timeline, summary->newest)) &&
           columns_may_meet(summary->columns, columns_of(&search->placed->access.extent));
}

static void search_subtree(const struct search *search, struct interval *node)
{
    for (; may_hold_conflict(search, node); node = node->below[1]) {
        const struct placed_access *other = (const struct placed_access *)node;

        search_subtree(search, node->below[0]);
        if (node->start >= search->placed->interval.end)
            return;
        if (node->end > search->placed->interval.start &&
            !comes_before(search, other->operation->timeline, other->operation->tick))
            note_conflict(search, other);
    }
}

/* Gives an earlier twin that `placed` supersedes, or NULL. */
static struct placed_access *redundant_twin(const struct placed_access *placed)
{
    struct placed_access *twin = (struct placed_access *)intervals_twin(*tree_of(placed), &placed->interval);

    return twin && twin->operation->tick < placed->operation->tick && supersedes(placed, twin) ? twin : NULL;
}

void place_access(struct placed_access *placed, const struct clock *clock, GArray *conflicts)
{
    const struct operation *operation = placed->operation;
    const struct search search = {placed, clock, conflicts,
                                  placed->is_implied ? conflicts->len + MOST_IMPLIED_CONFLICTS : UINT_MAX};
    struct interval **root = tree_of(placed);
    uint64_t start = placed->interval.start, end = placed->interval.end;
    struct interval *next = intervals_first(*root, start, end);
    unsigned earlier_conflicts = conflicts->len;
    struct placed_access *twin = NULL;

    placed->interval.owner = operation->timeline->index;
    for (unsigned harmless = 0; next && harmless < MOST_NEIGHBOURS && conflicts->len < search.most;) {
        struct placed_access *other = (struct placed_access *)next;
        const struct operation *rival = other->operation;

        next = intervals_next(next, start, end);
        if (rival->timeline == operation->timeline && rival->tick >= operation->tick) {
            if (supersedes(other, placed))
                return;
        } else if (!comes_before(&search, rival->timeline, rival->tick)) {
            harmless += !note_conflict(&search, other);
        } else if (!supersedes(placed, other)) {
            harmless++;
        } else if (!twin && intervals_are_twins(&other->interval, &placed->interval)) {
            twin = other;
        } else {
            unplace_access(other);
        }
    }
    if (next && clock) {
        g_array_set_size(conflicts, earlier_conflicts);
        search_subtree(&search, *root);
    }
    if (clock)
        search_subtree(&(struct search){placed, clock, conflicts, conflicts->len + MOST_IMPLIED_CONFLICTS},
                       placed->is_implied ? placed->region->accesses : placed->region->implied_bounds);
    if (twin || (next && (twin = redundant_twin(placed)))) {
        intervals_replace(root, &twin->interval, &placed->interval);
        twin->in_tree = false;
    } else {
        intervals_insert(root, &placed->interval);
    }
    placed->in_tree = true;
}

static bool tree_may_hold_rival(struct interval *root, const struct operation *operation,
                                const struct touch *touch, const struct clock *clock)
{
    struct interval *at = intervals_first(root, touch->low, touch->high);

    for (unsigned seen = 0; at && seen < MOST_NEIGHBOURS;
         seen++, at = intervals_next(at, touch->low, touch->high)) {
        const struct operation *other = ((const struct placed_access *)at)->operation;

        if (other->timeline != operation->timeline && other->tick > clock_knows(clock, other->timeline))
            break;
    }
    return at;
}

bool may_meet_rival(const struct operation *operation, const struct touch *touch, const struct clock *clock)
{
    return tree_may_hold_rival(touch->region->accesses, operation, touch, clock) ||
           tree_may_hold_rival(touch->region->implied_bounds, operation, touch, clock);
}
