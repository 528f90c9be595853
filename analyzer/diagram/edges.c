#include "analyzer/diagram/edges.h"

/* The drawing so far. Sets of rows have a byte for each. */
struct linker {
    struct scene *scene;
    unsigned count;
    bool *ahead; /* for each row in turn, the set that the drawing puts ahead of its place in a stream */
};

static bool is_work(const struct row *row)
{
    return (row->kind == ROW_CALL || row->kind == ROW_NODE) && row->stream_lane != NO_LANE;
}

static void take_in(const struct linker *linker, bool *set, unsigned row)
{
    set[row] = true;
    for (unsigned i = 0; i < row; i++)
        set[i] |= linker->ahead[(size_t)row * linker->count + i];
}

static enum edge_kind kind_between(const struct sighting *earlier, const struct sighting *later)
{
    const struct stream_label *first = &earlier->stream, *second = &later->stream;

    if (on_one_stream(earlier, later))
        return EDGE_GRAPH;
    if (first->context == second->context && ((first->kind == STREAM_LEGACY && is_blocking(second)) ||
                                              (second->kind == STREAM_LEGACY && is_blocking(first))))
        return EDGE_LEGACY;
    return EDGE_INDIRECT;
}

static void link_record(const struct linker *linker, bool *set, struct edge_end wait, enum edge_kind kind)
{
    const struct sighting *record = row_at(linker->scene, wait.row)->sighting->record;

    for (unsigned i = 0; i < wait.row; i++) {
        if (is_work(row_at(linker->scene, i)) && row_at(linker->scene, i)->sighting == record && !set[i]) {
            add_edge(linker->scene, kind, work_end(linker->scene, i), wait);
            take_in(linker, set, i);
        }
    }
}

static void link_work(const struct linker *linker, unsigned to)
{
    struct scene *scene = linker->scene;
    const struct row *later = row_at(scene, to);
    bool *set = &linker->ahead[(size_t)to * linker->count];

    for (unsigned i = 0; i < to; i++)
        if (is_work(row_at(scene, i)) && row_at(scene, i)->stream_lane == later->stream_lane)
            take_in(linker, set, i);
    link_record(linker, set, work_end(scene, to), EDGE_EVENT);
    for (unsigned i = to; i--;) {
        const struct row *earlier = row_at(scene, i);

        if (set[i] || !is_work(earlier))
            continue;

        bool is_its_launch =
            earlier->kind == ROW_CALL && earlier->sighting->site.stamp == later->sighting->site.stamp;
        if (is_its_launch || stretches_hold(later->sighting->follows, earlier->sighting)) {
            add_edge(scene, kind_between(earlier->sighting, later->sighting), work_end(scene, i),
                     work_end(scene, to));
            take_in(linker, set, i);
        }
    }
}

static void link_awaited(const struct linker *linker, bool *set, unsigned to, const GArray *awaited,
                         enum edge_kind kind)
{
    for (unsigned i = to + 1; i--;) {
        const struct row *earlier = row_at(linker->scene, i);

        if (!set[i] && is_work(earlier) && stretches_hold(awaited, earlier->sighting)) {
            add_edge(linker->scene, kind, work_end(linker->scene, i), thread_end(linker->scene, to));
            take_in(linker, set, i);
        }
    }
}

static bool returns_later(const struct scene *scene, unsigned row)
{
    for (unsigned i = row + 1; i < scene->rows->len; i++)
        if (row_at(scene, i)->kind == ROW_RETURN &&
            row_at(scene, i)->sighting == row_at(scene, row)->sighting)
            return true;
    return false;
}

static void link_wait(const struct linker *linker, unsigned to)
{
    const struct sighting *wait = row_at(linker->scene, to)->sighting;
    bool *set = g_new0(bool, linker->count);

    if (wait->awaits)
        link_record(linker, set, thread_end(linker->scene, to), EDGE_HOST_WAIT);
    link_awaited(linker, set, to, wait->awaits, EDGE_HOST_WAIT);
    link_awaited(linker, set, to, wait->usually_awaits, EDGE_USUAL_WAIT);
    g_free(set);
}

/* What is queued after a graph's launch follows the last node of each branch. */
static void link_nodes_to_fix(struct scene *scene, unsigned fix)
{
    uint64_t launch = row_at(scene, fix)->sighting->site.stamp;
    bool *is_joined = g_new0(bool, scene->lanes->len);

    for (unsigned i = fix; i--;) {
        const struct row *row = row_at(scene, i);

        if (row->kind == ROW_NODE && row->sighting->site.stamp == launch && !is_joined[row->stream_lane]) {
            is_joined[row->stream_lane] = true;
            add_edge(scene, EDGE_GRAPH, work_end(scene, i), work_end(scene, fix));
        }
    }
    g_free(is_joined);
}

void add_links(struct scene *scene)
{
    unsigned count = scene->rows->len;
    bool *ahead = g_new0(bool, (size_t)count * scene->rows->len);
    struct linker linker = {scene, count, ahead};

    for (unsigned i = 0; i < count; i++) {
        const struct row *row = row_at(scene, i);

        if (is_work(row))
            link_work(&linker, i);
        if (row->kind == ROW_FIX && row->stream_lane != NO_LANE)
            link_nodes_to_fix(scene, i);
        if (row->kind == ROW_RETURN || (row->kind == ROW_CALL && !returns_later(scene, i)))
            link_wait(&linker, i);
    }
    g_free(ahead);
}
