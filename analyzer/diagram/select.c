#include "analyzer/diagram/select.h"

#include "analyzer/base/compare.h"

enum {
    REACH = 512,    /* stamps on each side of a site; a call takes two */
    NODE_REACH = 2, /* nodes on each side of one */
};

/* A site that a finding names. */
struct anchor {
    struct site site;
    struct selection *selection;
    unsigned index;
};

struct selector {
    struct selection *selections;
    unsigned count;
    GArray *anchors;   /* in order of their calls */
    unsigned settled;  /* how many of them have their snapshots */
    GPtrArray *recent; /* snapshots within reach of the next anchor, in order */
    GHashTable *nodes; /* the ranks of those near an anchor */
};

/* How many neighbours to take on one side of a site. */
struct quota {
    int nearest;   /* of its thread or stream */
    int ordering;  /* beyond those: records and waits */
    int on_stream; /* beyond those: work of its stream */
    int awaited;   /* work of other streams that it comes after */
};

static void add_anchor(struct selector *selector, struct selection *selection, const struct site *site)
{
    struct anchor anchor = {*site, selection, selection->site_count++};

    g_array_append_val(selector->anchors, anchor);
    for (int step = -NODE_REACH; site->node && step <= NODE_REACH; step++)
        g_hash_table_add(selector->nodes, GSIZE_TO_POINTER(site_rank(site) + step));
}

static int compare_anchors(const void *left, const void *right)
{
    return COMPARE(site_rank(&((const struct anchor *)left)->site),
                   site_rank(&((const struct anchor *)right)->site));
}

struct selector *selector_new(const GPtrArray *findings)
{
    struct selector *selector = g_new(struct selector, 1);

    *selector = (struct selector){
        .selections = g_new0(struct selection, findings->len),
        .count = findings->len,
        .anchors = g_array_new(false, false, sizeof(struct anchor)),
        .recent = g_ptr_array_new_with_free_func(call_snapshot_unref),
        .nodes = g_hash_table_new(NULL, NULL),
    };
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        struct selection *selection = &selector->selections[i];

        selection->finding = finding;
        selection->neighbours = g_ptr_array_new_with_free_func(call_snapshot_unref);
        for (unsigned j = 0; j < MIN(finding->sites->len, MOST_SHOWN_SITES); j++)
            add_anchor(selector, selection, &g_array_index(finding->sites, struct finding_site, j).site);
        if (finding->allocation.thread && finding->sites->len <= MOST_SHOWN_SITES)
            add_anchor(selector, selection, &finding->allocation);
    }
    g_array_sort(selector->anchors, compare_anchors);
    return selector;
}

void selector_free(struct selector *selector)
{
    for (struct selection *selection = selector->selections;
         selection < selector->selections + selector->count; selection++) {
        for (unsigned i = 0; i < selection->site_count; i++)
            g_clear_pointer(&selection->sites[i], call_snapshot_unref);
        g_ptr_array_unref(selection->neighbours);
    }
    g_hash_table_unref(selector->nodes);
    g_ptr_array_unref(selector->recent);
    g_array_unref(selector->anchors);
    g_free(selector->selections);
    g_free(selector);
}

static bool is_ordering(const struct call_snapshot *snapshot)
{
    return snapshot->awaits || snapshot->usually_awaits || op_is(snapshot->op, OP_ORDERS);
}

/* The runtime's choice of a device is recorded once more as the driver's choice of a context. */
static bool sets_thread_up(const struct call_snapshot *snapshot)
{
    enum trace_op op = snapshot->op;

    return op == TRACE_OP_SET_DEVICE || (op == TRACE_OP_CONTEXT_SELECT && !snapshot->site.runtime_api) ||
           op == TRACE_OP_CAPTURE_BEGIN || op == TRACE_OP_CAPTURE_END || snapshot->is_captured;
}

static bool is_worth_showing(const struct call_snapshot *snapshot, enum rule_id rule)
{
    bool is_about_setup = rules[rule].kind == KIND_WRONG_DEVICE || rules[rule].kind == KIND_API_MISUSE ||
                          rule == RULE_NO_CONTEXT || rule == RULE_CAPTURE_BROKEN;

    return snapshot->is_queued || is_ordering(snapshot) || (is_about_setup && sets_thread_up(snapshot));
}

static bool takes(struct quota *quota, const struct call_snapshot *site, const struct call_snapshot *other)
{
    bool shares_stream = on_one_stream(site, other);
    bool is_awaited = stretches_hold(site->follows, other) || stretches_hold(site->awaits, other) ||
                      stretches_hold(site->usually_awaits, other);

    if (!shares_stream && is_awaited && quota->awaited-- > 0)
        return true;
    if (!shares_stream && other->site.thread != site->site.thread && !stretches_hold(other->awaits, site))
        return false;

    bool is_next_on_stream = shares_stream && other->is_queued && quota->on_stream-- > 0;
    return quota->nearest-- > 0 || (is_ordering(other) && quota->ordering-- > 0) || is_next_on_stream;
}

/* Goes no further than `bound`, which may be NULL. */
static void add_neighbours(struct selection *selection, const GPtrArray *recent, unsigned from, int step,
                           struct quota quota, const struct site *bound)
{
    const struct call_snapshot *site = recent->pdata[from];

    for (unsigned i = from + step; i < recent->len; i += step) {
        struct call_snapshot *other = recent->pdata[i];

        if (bound && other->site.stamp == bound->stamp)
            break;

        bool is_of_its_replay = other->site.stamp == site->site.stamp;
        if (is_of_its_replay || (!other->site.node && is_worth_showing(other, selection->finding->rule) &&
                                 takes(&quota, site, other)))
            g_ptr_array_add(selection->neighbours, call_snapshot_ref(other));
    }
}

/* What happened around a finding's two main calls explains it; where an object was made does not. */
static const struct site *main_site(const struct finding *finding, unsigned index)
{
    if (index >= MIN(finding->sites->len, 2))
        return NULL;

    const struct finding_site *site = &g_array_index(finding->sites, struct finding_site, index);
    return g_str_equal(site->role, "made") || g_str_equal(site->role, "pinned") ? NULL : &site->site;
}

static void surround(const struct selector *selector, const struct anchor *anchor, unsigned at)
{
    static const struct quota before = {1, 0, 1, 1}, between = {2, 2, 1, 1}, after = {1, 0, 0, 0};
    const struct finding *finding = anchor->selection->finding;

    if (!main_site(finding, anchor->index))
        return;

    const struct site *other = main_site(finding, !anchor->index);
    bool is_first = !other || other->stamp >= anchor->site.stamp;
    bool is_last = !other || other->stamp <= anchor->site.stamp;
    add_neighbours(anchor->selection, selector->recent, at, -1, is_first ? before : between,
                   is_first ? NULL : other);
    add_neighbours(anchor->selection, selector->recent, at, 1, is_last ? after : between,
                   is_last ? NULL : other);
}

static gboolean is_snapshot_of(const void *snapshot, const void *site)
{
    return site_rank(&((const struct call_snapshot *)snapshot)->site) == site_rank(site);
}

static void settle(struct selector *selector, const struct anchor *anchor)
{
    struct call_snapshot **slot = &anchor->selection->sites[anchor->index];
    unsigned at;

    if (g_ptr_array_find_with_equal_func(selector->recent, &anchor->site, is_snapshot_of, &at)) {
        *slot = call_snapshot_ref(selector->recent->pdata[at]);
        surround(selector, anchor, at);
    } else {
        *slot = call_snapshot_new(anchor->site);
    }
}

static void forget_before(GPtrArray *recent, uint64_t stamp)
{
    unsigned stale = 0;

    while (stale < recent->len &&
           (uint64_t)((const struct call_snapshot *)recent->pdata[stale])->site.stamp + REACH < stamp)
        stale++;
    g_ptr_array_remove_range(recent, 0, stale);
}

bool selector_advance(struct selector *selector, uint64_t stamp)
{
    for (; !selector_is_complete(selector); selector->settled++) {
        const struct anchor *next = &g_array_index(selector->anchors, struct anchor, selector->settled);
        uint64_t centre = next->site.stamp;

        forget_before(selector->recent, centre);
        if (stamp <= centre + REACH)
            return stamp + REACH >= centre;
        settle(selector, next);
    }
    return false;
}

bool selector_wants_node(const struct selector *selector, const struct site *node)
{
    return g_hash_table_contains(selector->nodes, GSIZE_TO_POINTER(site_rank(node)));
}

void selector_offer(struct selector *selector, struct call_snapshot *snapshot)
{
    g_ptr_array_add(selector->recent, call_snapshot_ref(snapshot));
}

bool selector_is_complete(const struct selector *selector)
{
    return selector->settled == selector->anchors->len;
}

const struct selection *selection_of(const struct selector *selector, unsigned finding)
{
    return &selector->selections[finding];
}
