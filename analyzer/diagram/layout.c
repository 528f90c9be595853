#include "analyzer/diagram/layout.h"

#include "analyzer/base/compare.h"
#include "analyzer/diagram/edges.h"
#include "analyzer/diagram/fix.h"
#include "analyzer/findings/messages.h"

/* A finding's own sites get lanes beyond these. */
enum {
    MOST_LANES = 5
};

static bool is_on(const struct lane *lane, const struct sighting *sighting)
{
    const struct sighting *first = lane->first;

    if (lane->kind == LANE_THREAD)
        return first->site.thread == sighting->site.thread;
    if (lane->kind == LANE_STREAM)
        return on_one_stream(first, sighting);
    return first->site.stamp == sighting->site.stamp &&
           g_array_index(first->own, struct stretch, 0).timeline ==
               g_array_index(sighting->own, struct stretch, 0).timeline;
}

static int find_lane(const struct scene *scene, enum lane_kind kind, const struct sighting *sighting)
{
    for (unsigned i = 0; i < scene->lanes->len; i++) {
        const struct lane *lane = &g_array_index(scene->lanes, struct lane, i);

        if (lane->kind == kind && is_on(lane, sighting))
            return (int)i;
    }
    return NO_LANE;
}

static int lane_for(struct scene *scene, enum lane_kind kind, const struct sighting *sighting)
{
    struct lane lane = {kind, .first = sighting};
    int found = find_lane(scene, kind, sighting);

    if (found != NO_LANE)
        return found;
    if (kind != LANE_THREAD) {
        lane.name = stream_name(&sighting->stream);
        lane.context = context_place(sighting->stream.context);
    }
    g_array_append_val(scene->lanes, lane);
    return (int)scene->lanes->len - 1;
}

static enum lane_kind work_lane_kind(const struct sighting *sighting)
{
    return sighting->site.node ? LANE_BRANCH : LANE_STREAM;
}

static bool has_room_for(const struct scene *scene, const struct sighting *sighting)
{
    unsigned needed =
        (find_lane(scene, LANE_THREAD, sighting) == NO_LANE) +
        (sighting->is_queued && find_lane(scene, work_lane_kind(sighting), sighting) == NO_LANE);

    return !needed || scene->lanes->len + needed <= MOST_LANES;
}

static struct row *row_for(struct scene *scene, struct sighting *sighting)
{
    for (unsigned i = 0; i < scene->rows->len; i++)
        if (site_rank(&row_at(scene, i)->sighting->site) == site_rank(&sighting->site))
            return &g_array_index(scene->rows, struct row, i);

    bool is_node = sighting->site.node && sighting->is_queued;
    struct row row = {
        .kind = is_node ? ROW_NODE : ROW_CALL,
        .sighting = sighting_ref(sighting),
        .thread_lane = is_node ? NO_LANE : lane_for(scene, LANE_THREAD, sighting),
        .stream_lane = sighting->is_queued ? lane_for(scene, work_lane_kind(sighting), sighting) : NO_LANE,
    };
    g_array_append_val(scene->rows, row);
    return &g_array_index(scene->rows, struct row, scene->rows->len - 1);
}

static int compare_rows(const void *left, const void *right)
{
    return COMPARE(site_rank(&((const struct row *)left)->sighting->site),
                   site_rank(&((const struct row *)right)->sighting->site));
}

static void add_calls(struct scene *scene, const struct cast *cast)
{
    for (unsigned i = 0; i < cast->site_count; i++)
        row_for(scene, cast->sites[i])->sites |= 1U << i;
    for (unsigned i = 0; i < cast->neighbours->len; i++) {
        struct sighting *neighbour = cast->neighbours->pdata[i];

        if (neighbour->node_count || has_room_for(scene, neighbour))
            row_for(scene, neighbour);
    }
    for (unsigned i = 0; i < scene->rows->len; i++) {
        struct sighting *record = row_at(scene, i)->sighting->record;

        if (record && has_room_for(scene, record))
            row_for(scene, record);
    }
    g_array_sort(scene->rows, compare_rows);
}

static uint64_t stamp_of(const struct row *row)
{
    return row->kind == ROW_RETURN ? row->sighting->exit : row->sighting->site.stamp;
}

/* A wait proves nothing to the calls that began before it returned. */
static void add_returns(struct scene *scene)
{
    for (unsigned i = 0; i < scene->rows->len; i++) {
        const struct row *row = row_at(scene, i);
        struct sighting *wait = row->sighting;
        unsigned place = i + 1;

        if (row->kind != ROW_CALL || (!wait->awaits && !wait->usually_awaits))
            continue;
        while (place < scene->rows->len && stamp_of(row_at(scene, place)) < wait->exit)
            place++;
        if (place > i + 1) {
            struct row end = {ROW_RETURN, sighting_ref(wait), row->thread_lane, .stream_lane = NO_LANE};

            g_array_insert_val(scene->rows, place, end);
        }
    }
}

/* How far the rows so far have come. */
struct progress {
    uint64_t calls, stamp;
    unsigned node, node_count;
};

static bool insert_gap(struct scene *scene, unsigned place, uint64_t calls, uint64_t nodes, bool is_lost)
{
    struct row gap = {ROW_GAP, NULL, NO_LANE, NO_LANE, .gap = {calls, nodes, is_lost}};

    if (!calls && !nodes && !is_lost)
        return false;
    g_array_insert_val(scene->rows, place, gap);
    return true;
}

/* A replay with no node shown is one box, and nothing of it counts as left out. */
static unsigned nodes_left(const struct progress *progress)
{
    return progress->node && progress->node_count > progress->node ? progress->node_count - progress->node
                                                                   : 0;
}

static void add_gaps(struct scene *scene, uint64_t horizon, uint64_t calls)
{
    struct progress at = {0};

    for (unsigned i = 0; i < scene->rows->len; i++) {
        enum row_kind kind = row_at(scene, i)->kind;
        const struct sighting *next = row_at(scene, i)->sighting;

        if (kind == ROW_NODE) {
            i += insert_gap(scene, i, 0, next->site.node - at.node - 1, false);
            at.node = next->site.node;
        } else if (kind == ROW_CALL && !next->site.node) {
            uint64_t before = next->is_seen ? next->calls_before : at.calls;

            i += insert_gap(scene, i, before - at.calls, nodes_left(&at), horizon && at.stamp <= horizon);
            at = (struct progress){before + (next->is_seen && is_program_call(next->op)), next->site.stamp, 0,
                                   next->node_count};
        }
    }
    insert_gap(scene, scene->rows->len, calls - at.calls, nodes_left(&at), false);
}

static void clear_lane(void *data)
{
    struct lane *lane = data;

    g_free(lane->name);
    g_free(lane->context);
}

static void clear_row(void *row)
{
    g_clear_pointer(&((struct row *)row)->sighting, sighting_unref);
}

struct scene *compose_scene(const struct cast *cast, uint64_t horizon, uint64_t calls)
{
    struct scene *scene = g_new(struct scene, 1);

    *scene = (struct scene){g_array_new(false, false, sizeof(struct lane)),
                            g_array_new(false, false, sizeof(struct row)),
                            g_array_new(false, false, sizeof(struct scene_edge))};
    g_array_set_clear_func(scene->lanes, clear_lane);
    g_array_set_clear_func(scene->rows, clear_row);
    add_calls(scene, cast);
    add_returns(scene);
    add_gaps(scene, horizon, calls);
    add_remedy(scene, cast->finding);
    add_links(scene);
    return scene;
}

void scene_free(void *data)
{
    struct scene *scene = data;

    g_array_unref(scene->edges);
    g_array_unref(scene->rows);
    g_array_unref(scene->lanes);
    g_free(scene);
}
