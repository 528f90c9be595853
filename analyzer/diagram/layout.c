#include "analyzer/diagram/layout.h"

#include "analyzer/base/compare.h"
#include "analyzer/diagram/edges.h"
#include "analyzer/diagram/fix.h"
#include "analyzer/findings/messages.h"

/* A finding's own sites get lanes beyond these. */
enum {
    MOST_LANES = 5
};

static bool is_on(const struct lane *lane, const struct call_snapshot *snapshot)
{
    const struct call_snapshot *first = lane->first;

    if (lane->kind == LANE_THREAD)
        return first->site.thread == snapshot->site.thread;
    if (lane->kind == LANE_STREAM)
        return on_one_stream(first, snapshot);
    return first->site.stamp == snapshot->site.stamp &&
           g_array_index(first->own, struct stretch, 0).timeline ==
               g_array_index(snapshot->own, struct stretch, 0).timeline;
}

static int find_lane(const struct diagram *diagram, enum lane_kind kind, const struct call_snapshot *snapshot)
{
    for (unsigned i = 0; i < diagram->lanes->len; i++) {
        const struct lane *lane = &g_array_index(diagram->lanes, struct lane, i);

        if (lane->kind == kind && is_on(lane, snapshot))
            return (int)i;
    }
    return NO_LANE;
}

static int lane_for(struct diagram *diagram, enum lane_kind kind, const struct call_snapshot *snapshot)
{
    struct lane lane = {kind, .first = snapshot};
    int found = find_lane(diagram, kind, snapshot);

    if (found != NO_LANE)
        return found;
    if (kind != LANE_THREAD) {
        lane.name = stream_name(&snapshot->stream);
        lane.context = context_place(snapshot->stream.context);
    }
    g_array_append_val(diagram->lanes, lane);
    return (int)diagram->lanes->len - 1;
}

static enum lane_kind work_lane_kind(const struct call_snapshot *snapshot)
{
    return snapshot->site.node ? LANE_BRANCH : LANE_STREAM;
}

static bool has_room_for(const struct diagram *diagram, const struct call_snapshot *snapshot)
{
    unsigned needed =
        (find_lane(diagram, LANE_THREAD, snapshot) == NO_LANE) +
        (snapshot->is_queued && find_lane(diagram, work_lane_kind(snapshot), snapshot) == NO_LANE);

    return !needed || diagram->lanes->len + needed <= MOST_LANES;
}

static struct row *row_for(struct diagram *diagram, struct call_snapshot *snapshot)
{
    for (unsigned i = 0; i < diagram->rows->len; i++)
        if (site_rank(&row_at(diagram, i)->snapshot->site) == site_rank(&snapshot->site))
            return &g_array_index(diagram->rows, struct row, i);

    bool is_node = snapshot->site.node && snapshot->is_queued;
    struct row row = {
        .kind = is_node ? ROW_NODE : ROW_CALL,
        .snapshot = call_snapshot_ref(snapshot),
        .thread_lane = is_node ? NO_LANE : lane_for(diagram, LANE_THREAD, snapshot),
        .stream_lane = snapshot->is_queued ? lane_for(diagram, work_lane_kind(snapshot), snapshot) : NO_LANE,
    };
    g_array_append_val(diagram->rows, row);
    return &g_array_index(diagram->rows, struct row, diagram->rows->len - 1);
}

static int compare_rows(const void *left, const void *right)
{
    return COMPARE(site_rank(&((const struct row *)left)->snapshot->site),
                   site_rank(&((const struct row *)right)->snapshot->site));
}

static void add_calls(struct diagram *diagram, const struct selection *selection)
{
    for (unsigned i = 0; i < selection->site_count; i++)
        row_for(diagram, selection->sites[i])->sites |= 1U << i;
    for (unsigned i = 0; i < selection->neighbours->len; i++) {
        struct call_snapshot *neighbour = selection->neighbours->pdata[i];

        if (neighbour->node_count || has_room_for(diagram, neighbour))
            row_for(diagram, neighbour);
    }
    for (unsigned i = 0; i < diagram->rows->len; i++) {
        struct call_snapshot *record = row_at(diagram, i)->snapshot->record;

        if (record && has_room_for(diagram, record))
            row_for(diagram, record);
    }
    g_array_sort(diagram->rows, compare_rows);
}

static uint64_t stamp_of(const struct row *row)
{
    return row->kind == ROW_RETURN ? row->snapshot->exit : row->snapshot->site.stamp;
}

/* A wait proves nothing to the calls that began before it returned. */
static void add_returns(struct diagram *diagram)
{
    for (unsigned i = 0; i < diagram->rows->len; i++) {
        const struct row *row = row_at(diagram, i);
        struct call_snapshot *wait = row->snapshot;
        unsigned place = i + 1;

        if (row->kind != ROW_CALL || (!wait->awaits && !wait->usually_awaits))
            continue;
        while (place < diagram->rows->len && stamp_of(row_at(diagram, place)) < wait->exit)
            place++;
        if (place > i + 1) {
            struct row end = {ROW_RETURN, call_snapshot_ref(wait), row->thread_lane, .stream_lane = NO_LANE};

            g_array_insert_val(diagram->rows, place, end);
        }
    }
}

/* How far the rows so far have come. */
struct progress {
    uint64_t calls, stamp;
    unsigned node, node_count;
};

static bool insert_gap(struct diagram *diagram, unsigned place, uint64_t calls, uint64_t nodes, bool is_lost)
{
    struct row gap = {ROW_GAP, NULL, NO_LANE, NO_LANE, .gap = {calls, nodes, is_lost}};

    if (!calls && !nodes && !is_lost)
        return false;
    g_array_insert_val(diagram->rows, place, gap);
    return true;
}

/* A replay with no node shown is one box, and nothing of it counts as left out. */
static unsigned nodes_left(const struct progress *progress)
{
    return progress->node && progress->node_count > progress->node ? progress->node_count - progress->node
                                                                   : 0;
}

static void add_gaps(struct diagram *diagram, uint64_t horizon, uint64_t calls)
{
    struct progress at = {0};

    for (unsigned i = 0; i < diagram->rows->len; i++) {
        enum row_kind kind = row_at(diagram, i)->kind;
        const struct call_snapshot *next = row_at(diagram, i)->snapshot;

        if (kind == ROW_NODE) {
            i += insert_gap(diagram, i, 0, next->site.node - at.node - 1, false);
            at.node = next->site.node;
        } else if (kind == ROW_CALL && !next->site.node) {
            uint64_t before = next->is_seen ? next->calls_before : at.calls;

            i += insert_gap(diagram, i, before - at.calls, nodes_left(&at), horizon && at.stamp <= horizon);
            at = (struct progress){before + (next->is_seen && is_program_call(next->op)), next->site.stamp, 0,
                                   next->node_count};
        }
    }
    insert_gap(diagram, diagram->rows->len, calls - at.calls, nodes_left(&at), false);
}

static void clear_lane(void *data)
{
    struct lane *lane = data;

    g_free(lane->name);
    g_free(lane->context);
}

static void clear_row(void *row)
{
    g_clear_pointer(&((struct row *)row)->snapshot, call_snapshot_unref);
}

struct diagram *lay_out_diagram(const struct selection *selection, uint64_t horizon, uint64_t calls)
{
    struct diagram *diagram = g_new(struct diagram, 1);

    *diagram = (struct diagram){g_array_new(false, false, sizeof(struct lane)),
                                g_array_new(false, false, sizeof(struct row)),
                                g_array_new(false, false, sizeof(struct diagram_edge))};
    g_array_set_clear_func(diagram->lanes, clear_lane);
    g_array_set_clear_func(diagram->rows, clear_row);
    add_calls(diagram, selection);
    add_returns(diagram);
    add_gaps(diagram, horizon, calls);
    add_fix(diagram, selection->finding);
    add_edges(diagram);
    return diagram;
}

void diagram_free(void *data)
{
    struct diagram *diagram = data;

    g_array_unref(diagram->edges);
    g_array_unref(diagram->rows);
    g_array_unref(diagram->lanes);
    g_free(diagram);
}
