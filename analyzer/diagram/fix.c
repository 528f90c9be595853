#include "analyzer/diagram/fix.h"

enum {
    GUILTY,
    OTHER
};

enum side {
    BEFORE,
    AFTER
};

static unsigned row_of_site(const struct scene *scene, unsigned site)
{
    unsigned row = 0;

    while (!(row_at(scene, row)->sites & 1U << site))
        row++;
    return row;
}

static bool is_of_call(const struct row *row, uint64_t stamp)
{
    return row->kind != ROW_GAP && row->kind != ROW_FIX && row->sighting->site.stamp == stamp;
}

/* For a node, the launch of its graph. */
static unsigned call_of_site(const struct scene *scene, unsigned site)
{
    uint64_t stamp = row_at(scene, row_of_site(scene, site))->sighting->site.stamp;
    unsigned row = 0;

    while (!is_of_call(row_at(scene, row), stamp))
        row++;
    return row;
}

/* Past its nodes, and past its return. */
static unsigned end_of_call(const struct scene *scene, unsigned call)
{
    unsigned end = scene->rows->len;

    while (!is_of_call(row_at(scene, end - 1), row_at(scene, call)->sighting->site.stamp))
        end--;
    return end;
}

/* On the thread of the row `call`. It stays valid until the next row is added. */
static struct row *insert_fix(struct scene *scene, unsigned call, enum side side, const char *step,
                              const char *place)
{
    const struct row *next_to = row_at(scene, call);
    struct row fix = {ROW_FIX, sighting_ref(next_to->sighting), next_to->thread_lane, NO_LANE,
                      .fix = {step, place}};
    unsigned at = side == BEFORE ? call : end_of_call(scene, call);

    g_array_insert_val(scene->rows, at, fix);
    return &g_array_index(scene->rows, struct row, at);
}

static unsigned row_of_step(const struct scene *scene, const char *step)
{
    unsigned row = 0;

    while (row_at(scene, row)->kind != ROW_FIX || row_at(scene, row)->fix.step != step)
        row++;
    return row;
}

static void insert_queued_fix(struct scene *scene, unsigned site, enum side side, const char *step)
{
    unsigned call = call_of_site(scene, site);
    int lane = row_at(scene, call)->stream_lane;

    insert_fix(scene, call, side, step, "add here")->stream_lane = lane;
}

static void add_missing(struct scene *scene, unsigned from, unsigned to)
{
    add_edge(scene, EDGE_MISSING, work_end(scene, from), work_end(scene, to));
}

static void add_thread_start(struct scene *scene, const char *step)
{
    int lane = row_at(scene, call_of_site(scene, GUILTY))->thread_lane;
    unsigned first = 0;

    while (row_at(scene, first)->thread_lane != lane)
        first++;
    insert_fix(scene, first, BEFORE, step, "add at the thread's start");
}

static void add_postponed_end(struct scene *scene, const GArray *sites)
{
    for (unsigned i = 0; i < sites->len; i++) {
        const char *role = g_array_index(sites, struct finding_site, i).role;

        if (!g_str_equal(role, "freed") && !g_str_equal(role, "ended"))
            continue;

        struct row end = *row_at(scene, row_of_site(scene, i));
        struct row *fix =
            insert_fix(scene, call_of_site(scene, GUILTY), AFTER, NULL, "move after the last use");
        sighting_unref(fix->sighting);
        fix->sighting = sighting_ref(end.sighting);
        if (end.thread_lane != NO_LANE)
            fix->thread_lane = end.thread_lane;
        add_missing(scene, row_of_site(scene, GUILTY), row_of_step(scene, NULL));
        return;
    }
}

static unsigned sites_needed(enum remedy_kind kind)
{
    return kind == REMEDY_BEFORE || kind == REMEDY_THREAD_START || kind == REMEDY_POSTPONE ? 1 : 2;
}

void add_remedy(struct scene *scene, const struct finding *finding)
{
    const char *const *steps = finding->remedy.steps;

    /* A damaged trace can hold calls without a thread, and those give no site. */
    if (finding->sites->len < sites_needed(finding->remedy.kind))
        return;
    switch (finding->remedy.kind) {
    case REMEDY_NONE:
        break;
    case REMEDY_EVENT:
        insert_queued_fix(scene, OTHER, AFTER, steps[0]);
        insert_queued_fix(scene, GUILTY, BEFORE, steps[1]);
        add_missing(scene, row_of_step(scene, steps[0]), row_of_step(scene, steps[1]));
        break;
    case REMEDY_HAND_OVER:
        insert_fix(scene, call_of_site(scene, OTHER), AFTER, steps[0], "add before the hand-over");
        add_missing(scene, row_of_site(scene, OTHER), row_of_step(scene, steps[0]));
        add_edge(scene, EDGE_MISSING, thread_end(scene, row_of_step(scene, steps[0])),
                 thread_end(scene, call_of_site(scene, GUILTY)));
        break;
    case REMEDY_WAIT:
        insert_fix(scene, call_of_site(scene, GUILTY), BEFORE, steps[0], "add here");
        add_missing(scene, row_of_site(scene, OTHER), row_of_step(scene, steps[0]));
        break;
    case REMEDY_DEPENDENCY:
        add_missing(scene, row_of_site(scene, OTHER), row_of_site(scene, GUILTY));
        break;
    case REMEDY_SIGNAL:
        insert_fix(scene, call_of_site(scene, finding->sites->len - 1), AFTER, steps[0], "add here");
        insert_fix(scene, call_of_site(scene, GUILTY), BEFORE, steps[1], "in place of the sleep");
        add_missing(scene, row_of_step(scene, steps[0]), row_of_step(scene, steps[1]));
        break;
    case REMEDY_BEFORE:
        insert_fix(scene, call_of_site(scene, GUILTY), BEFORE, steps[0], "add here");
        break;
    case REMEDY_THREAD_START:
        add_thread_start(scene, steps[0]);
        break;
    case REMEDY_POSTPONE:
        add_postponed_end(scene, finding->sites);
        break;
    }
}
