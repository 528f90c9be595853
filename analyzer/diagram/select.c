#include "analyzer/diagram/select.h"

#include "analyzer/base/compare.h"

enum {
    REACH = 512,    /* stamps on each side of a site; a call takes two */
    NODE_REACH = 2, /* nodes on each side of one */
};

/* A site that a finding names. */
struct anchor {
    struct site site;
    struct cast *cast;
    unsigned index;
};

struct casts {
    struct cast *casts;
    unsigned count;
    GArray *anchors;   /* in order of their calls */
    unsigned settled;  /* how many of them have their sightings */
    GPtrArray *recent; /* sightings within reach of the next anchor, in order */
    GHashTable *nodes; /* the ranks of those near an anchor */
};

/* How many neighbours to take on one side of a site. */
struct quota {
    int nearest;   /* of its thread or stream */
    int ordering;  /* beyond those: records and waits */
    int on_stream; /* beyond those: work of its stream */
    int awaited;   /* work of other streams that it comes after */
};

static void add_anchor(struct casts *casts, struct cast *cast, const struct site *site)
{
    struct anchor anchor = {*site, cast, cast->site_count++};

    g_array_append_val(casts->anchors, anchor);
    for (int step = -NODE_REACH; site->node && step <= NODE_REACH; step++)
        g_hash_table_add(casts->nodes, GSIZE_TO_POINTER(site_rank(site) + step));
}

static int compare_anchors(const void *left, const void *right)
{
    return COMPARE(site_rank(&((const struct anchor *)left)->site),
                   site_rank(&((const struct anchor *)right)->site));
}

struct casts *casts_new(const GPtrArray *findings)
{
    struct casts *casts = g_new(struct casts, 1);

    *casts = (struct casts){
        .casts = g_new0(struct cast, findings->len),
        .count = findings->len,
        .anchors = g_array_new(false, false, sizeof(struct anchor)),
        .recent = g_ptr_array_new_with_free_func(sighting_unref),
        .nodes = g_hash_table_new(NULL, NULL),
    };
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        struct cast *cast = &casts->casts[i];

        cast->finding = finding;
        cast->neighbours = g_ptr_array_new_with_free_func(sighting_unref);
        for (unsigned j = 0; j < MIN(finding->sites->len, MOST_SHOWN_SITES); j++)
            add_anchor(casts, cast, &g_array_index(finding->sites, struct finding_site, j).site);
        if (finding->allocation.thread && finding->sites->len <= MOST_SHOWN_SITES)
            add_anchor(casts, cast, &finding->allocation);
    }
    g_array_sort(casts->anchors, compare_anchors);
    return casts;
}

void casts_free(struct casts *casts)
{
    for (struct cast *cast = casts->casts; cast < casts->casts + casts->count; cast++) {
        for (unsigned i = 0; i < cast->site_count; i++)
            g_clear_pointer(&cast->sites[i], sighting_unref);
        g_ptr_array_unref(cast->neighbours);
    }
    g_hash_table_unref(casts->nodes);
    g_ptr_array_unref(casts->recent);
    g_array_unref(casts->anchors);
    g_free(casts->casts);
    g_free(casts);
}

static bool is_ordering(const struct sighting *sighting)
{
    return sighting->awaits || sighting->usually_awaits || op_is(sighting->op, OP_ORDERS);
}

/* The runtime's choice of a device is recorded once more as the driver's choice of a context. */
static bool sets_thread_up(const struct sighting *sighting)
{
    enum trace_op op = sighting->op;

    return op == TRACE_OP_SET_DEVICE || (op == TRACE_OP_CONTEXT_SELECT && !sighting->site.runtime_api) ||
           op == TRACE_OP_CAPTURE_BEGIN || op == TRACE_OP_CAPTURE_END || sighting->is_captured;
}

static bool is_worth_showing(const struct sighting *sighting, enum rule_id rule)
{
    bool is_about_setup = rules[rule].kind == KIND_WRONG_DEVICE || rules[rule].kind == KIND_API_MISUSE ||
                          rule == RULE_NO_CONTEXT || rule == RULE_CAPTURE_BROKEN;

    return sighting->is_queued || is_ordering(sighting) || (is_about_setup && sets_thread_up(sighting));
}

static bool takes(struct quota *quota, const struct sighting *site, const struct sighting *other)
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
static void add_neighbours(struct cast *cast, const GPtrArray *recent, unsigned from, int step,
                           struct quota quota, const struct site *bound)
{
    const struct sighting *site = recent->pdata[from];

    for (unsigned i = from + step; i < recent->len; i += step) {
        struct sighting *other = recent->pdata[i];

        if (bound && other->site.stamp == bound->stamp)
            break;

        bool is_of_its_replay = other->site.stamp == site->site.stamp;
        if (is_of_its_replay ||
            (!other->site.node && is_worth_showing(other, cast->finding->rule) && takes(&quota, site, other)))
            g_ptr_array_add(cast->neighbours, sighting_ref(other));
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

static void surround(const struct casts *casts, const struct anchor *anchor, unsigned at)
{
    static const struct quota before = {1, 0, 1, 1}, between = {2, 2, 1, 1}, after = {1, 0, 0, 0};
    const struct finding *finding = anchor->cast->finding;

    if (!main_site(finding, anchor->index))
        return;

    const struct site *other = main_site(finding, !anchor->index);
    bool is_first = !other || other->stamp >= anchor->site.stamp;
    bool is_last = !other || other->stamp <= anchor->site.stamp;
    add_neighbours(anchor->cast, casts->recent, at, -1, is_first ? before : between, is_first ? NULL : other);
    add_neighbours(anchor->cast, casts->recent, at, 1, is_last ? after : between, is_last ? NULL : other);
}

static gboolean is_sighting_of(const void *sighting, const void *site)
{
    return site_rank(&((const struct sighting *)sighting)->site) == site_rank(site);
}

static void settle(struct casts *casts, const struct anchor *anchor)
{
    struct sighting **slot = &anchor->cast->sites[anchor->index];
    unsigned at;

    if (g_ptr_array_find_with_equal_func(casts->recent, &anchor->site, is_sighting_of, &at)) {
        *slot = sighting_ref(casts->recent->pdata[at]);
        surround(casts, anchor, at);
    } else {
        *slot = sighting_new(anchor->site);
    }
}

static void forget_before(GPtrArray *recent, uint64_t stamp)
{
    unsigned stale = 0;

    while (stale < recent->len &&
           (uint64_t)((const struct sighting *)recent->pdata[stale])->site.stamp + REACH < stamp)
        stale++;
    g_ptr_array_remove_range(recent, 0, stale);
}

bool casts_advance(struct casts *casts, uint64_t stamp)
{
    for (; !casts_are_complete(casts); casts->settled++) {
        const struct anchor *next = &g_array_index(casts->anchors, struct anchor, casts->settled);
        uint64_t centre = next->site.stamp;

        forget_before(casts->recent, centre);
        if (stamp <= centre + REACH)
            return stamp + REACH >= centre;
        settle(casts, next);
    }
    return false;
}

bool casts_want_node(const struct casts *casts, const struct site *node)
{
    return g_hash_table_contains(casts->nodes, GSIZE_TO_POINTER(site_rank(node)));
}

void casts_offer(struct casts *casts, struct sighting *sighting)
{
    g_ptr_array_add(casts->recent, sighting_ref(sighting));
}

bool casts_are_complete(const struct casts *casts)
{
    return casts->settled == casts->anchors->len;
}

const struct cast *cast_of(const struct casts *casts, unsigned finding)
{
    return &casts->casts[finding];
}
