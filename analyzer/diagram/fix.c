#include "analyzer/diagram/fix.h"

enum {
    GUILTY,
    OTHER
};

enum side {
    BEFORE,
    AFTER
};

static unsigned row_of_site(const struct diagram *diagram, unsigned site)
{
    unsigned row = 0;

    while (!(row_at(diagram, row)->sites & 1U << site))
        row++;
    return row;
}

static bool is_of_call(const struct row *row, uint64_t stamp)
{
    return row->kind != ROW_GAP && row->kind != ROW_FIX && row->snapshot->site.stamp == stamp;
}

/* For a node, the launch of its graph. */
static unsigned call_of_site(const struct diagram *diagram, unsigned site)
{
    uint64_t stamp = row_at(diagram, row_of_site(diagram, site))->snapshot->site.stamp;
    unsigned row = 0;

    while (!is_of_call(row_at(diagram, row), stamp))
        row++;
    return row;
}

/* Past its nodes, and past its return. */
static unsigned end_of_call(const struct diagram *diagram, unsigned call)
{
    unsigned end = diagram->rows->len;

    while (!is_of_call(row_at(diagram, end - 1), row_at(diagram, call)->snapshot->site.stamp))
        end--;
    return end;
}

/* On the thread of the row `call`. It stays valid until the next row is added. */
static struct row *insert_fix(struct diagram *diagram, unsigned call, enum side side, const char *step,
                              const char *place)
{
    const struct row *next_to = row_at(diagram, call);
    struct row fix = {ROW_FIX, call_snapshot_ref(next_to->snapshot), next_to->thread_lane, NO_LANE,
                      .fix = {step, place}};
    unsigned at = side == BEFORE ? call : end_of_call(diagram, call);

    g_array_insert_val(diagram->rows, at, fix);
    return &g_array_index(diagram->rows, struct row, at);
}

static unsigned row_of_step(const struct diagram *diagram, const char *step)
{
    unsigned row = 0;

    while (row_at(diagram, row)->kind != ROW_FIX || row_at(diagram, row)->fix.step != step)
        row++;
    return row;
}

static void insert_queued_fix(struct diagram *diagram, unsigned site, enum side side, const char *step)
{
    unsigned call = call_of_site(diagram, site);
    int lane = row_at(diagram, call)->stream_lane;

    insert_fix(diagram, call, side, step, "add here")->stream_lane = lane;
}

static void add_missing(struct diagram *diagram, unsigned from, unsigned to)
{
    add_edge(diagram, EDGE_MISSING, work_end(diagram, from), work_end(diagram, to));
}

static void add_thread_start(struct diagram *diagram, const char *step)
{
    int lane = row_at(diagram, call_of_site(diagram, GUILTY))->thread_lane;
    unsigned first = 0;

    while (row_at(diagram, first)->thread_lane != lane)
        first++;
    insert_fix(diagram, first, BEFORE, step, "add at the thread's start");
}

static void add_postponed_end(struct diagram *diagram, const GArray *sites)
{
    for (unsigned i = 0; i < sites->len; i++) {
        const char *role = g_array_index(sites, struct finding_site, i).role;

        if (!g_str_equal(role, "freed") && !g_str_equal(role, "ended"))
            continue;

        struct row end = *row_at(diagram, row_of_site(diagram, i));
        struct row *fix =
            insert_fix(diagram, call_of_site(diagram, GUILTY), AFTER, NULL, "move after the last use");
        call_snapshot_unref(fix->snapshot);
        fix->snapshot = call_snapshot_ref(end.snapshot);
        if (end.thread_lane != NO_LANE)
            fix->thread_lane = end.thread_lane;
        add_missing(diagram, row_of_site(diagram, GUILTY), row_of_step(diagram, NULL));
        return;
    }
}

static unsigned sites_needed(enum remedy_kind kind)
{
    return kind == REMEDY_BEFORE || kind == REMEDY_THREAD_START || kind == REMEDY_POSTPONE ? 1 : 2;
}

void add_fix(struct diagram *diagram, const struct finding *finding)
{
    const char *const *steps = finding->remedy.steps;

    /* A damaged trace can hold calls without a thread, and those give no site. */
    if (finding->sites->len < sites_needed(finding->remedy.kind))
        return;
    switch (finding->remedy.kind) {
    case REMEDY_NONE:
        break;
    case REMEDY_EVENT:
        insert_queued_fix(diagram, OTHER, AFTER, steps[0]);
        insert_queued_fix(diagram, GUILTY, BEFORE, steps[1]);
        add_missing(diagram, row_of_step(diagram, steps[0]), row_of_step(diagram, steps[1]));
        break;
    case REMEDY_HAND_OVER:
        insert_fix(diagram, call_of_site(diagram, OTHER), AFTER, steps[0], "add before the hand-over");
        add_missing(diagram, row_of_site(diagram, OTHER), row_of_step(diagram, steps[0]));
        add_edge(diagram, EDGE_MISSING, thread_end(diagram, row_of_step(diagram, steps[0])),
                 thread_end(diagram, call_of_site(diagram, GUILTY)));
        break;
    case REMEDY_WAIT:
        insert_fix(diagram, call_of_site(diagram, GUILTY), BEFORE, steps[0], "add here");
        add_missing(diagram, row_of_site(diagram, OTHER), row_of_step(diagram, steps[0]));
        break;
    case REMEDY_DEPENDENCY:
        add_missing(diagram, row_of_site(diagram, OTHER), row_of_site(diagram, GUILTY));
        break;
    case REMEDY_SIGNAL:
        insert_fix(diagram, call_of_site(diagram, finding->sites->len - 1), AFTER, steps[0], "add here");
        insert_fix(diagram, call_of_site(diagram, GUILTY), BEFORE, steps[1], "in place of the sleep");
        add_missing(diagram, row_of_step(diagram, steps[0]), row_of_step(diagram, steps[1]));
        break;
    case REMEDY_BEFORE:
        insert_fix(diagram, call_of_site(diagram, GUILTY), BEFORE, steps[0], "add here");
        break;
    case REMEDY_THREAD_START:
        add_thread_start(diagram, steps[0]);
        break;
    case REMEDY_POSTPONE:
        add_postponed_end(diagram, finding->sites);
        break;
    }
}
