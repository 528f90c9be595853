#include "analyzer/diagram/edges.h"

/* The drawing so far. Sets of rows have a byte for each. */
struct linker {
    struct diagram *diagram;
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

static enum edge_kind kind_between(const struct call_snapshot *earlier, const struct call_snapshot *later)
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
    const struct call_snapshot *record = row_at(linker->diagram, wait.row)->snapshot->record;

    for (unsigned i = 0; i < wait.row; i++) {
        if (is_work(row_at(linker->diagram, i)) && row_at(linker->diagram, i)->snapshot == record &&
            !set[i]) {
            add_edge(linker->diagram, kind, work_end(linker->diagram, i), wait);
            take_in(linker, set, i);
        }
    }
}

static void link_work(const struct linker *linker, unsigned to)
{
    struct diagram *diagram = linker->diagram;
    const struct row *later = row_at(diagram, to);
    bool *set = &linker->ahead[(size_t)to * linker->count];

    for (unsigned i = 0; i < to; i++)
        if (is_work(row_at(diagram, i)) && row_at(diagram, i)->stream_lane == later->stream_lane)
            take_in(linker, set, i);
    link_record(linker, set, work_end(diagram, to), EDGE_EVENT);
    for (unsigned i = to; i--;) {
        const struct row *earlier = row_at(diagram, i);

        if (set[i] || !is_work(earlier))
            continue;

        bool is_its_launch =
            earlier->kind == ROW_CALL && earlier->snapshot->site.stamp == later->snapshot->site.stamp;
        if (is_its_launch || stretches_hold(later->snapshot->follows, earlier->snapshot)) {
            add_edge(diagram, kind_between(earlier->snapshot, later->snapshot), work_end(diagram, i),
                     work_end(diagram, to));
            take_in(linker, set, i);
        }
    }
}

static void link_awaited(const struct linker *linker, bool *set, unsigned to, const GArray *awaited,
                         enum edge_kind kind)
{
    for (unsigned i = to + 1; i--;) {
        const struct row *earlier = row_at(linker->diagram, i);

        if (!set[i] && is_work(earlier) && stretches_hold(awaited, earlier->snapshot)) {
            add_edge(linker->diagram, kind, work_end(linker->diagram, i), thread_end(linker->diagram, to));
            take_in(linker, set, i);
        }
    }
}

static bool returns_later(const struct diagram *diagram, unsigned row)
{
    for (unsigned i = row + 1; i < diagram->rows->len; i++)
        if (row_at(diagram, i)->kind == ROW_RETURN &&
            row_at(diagram, i)->snapshot == row_at(diagram, row)->snapshot)
            return true;
    return false;
}

static void link_wait(const struct linker *linker, unsigned to)
{
    const struct call_snapshot *wait = row_at(linker->diagram, to)->snapshot;
    bool *set = g_new0(bool, linker->count);

    if (wait->awaits)
        link_record(linker, set, thread_end(linker->diagram, to), EDGE_HOST_WAIT);
    link_awaited(linker, set, to, wait->awaits, EDGE_HOST_WAIT);
    link_awaited(linker, set, to, wait->usually_awaits, EDGE_USUAL_WAIT);
    g_free(set);
}

/* What is queued after a graph's launch follows the last node of each branch. */
static void link_nodes_to_fix(struct diagram *diagram, unsigned fix)
{
    uint64_t launch = row_at(diagram, fix)->snapshot->site.stamp;
    bool *is_joined = g_new0(bool, diagram->lanes->len);

    for (unsigned i = fix; i--;) {
        const struct row *row = row_at(diagram, i);

        if (row->kind == ROW_NODE && row->snapshot->site.stamp == launch && !is_joined[row->stream_lane]) {
            is_joined[row->stream_lane] = true;
            add_edge(diagram, EDGE_GRAPH, work_end(diagram, i), work_end(diagram, fix));
        }
    }
    g_free(is_joined);
}

void add_edges(struct diagram *diagram)
{
    unsigned count = diagram->rows->len;
    bool *ahead = g_new0(bool, (size_t)count * diagram->rows->len);
    struct linker linker = {diagram, count, ahead};

    for (unsigned i = 0; i < count; i++) {
        const struct row *row = row_at(diagram, i);

        if (is_work(row))
            link_work(&linker, i);
        if (row->kind == ROW_FIX && row->stream_lane != NO_LANE)
            link_nodes_to_fix(diagram, i);
        if (row->kind == ROW_RETURN || (row->kind == ROW_CALL && !returns_later(diagram, i)))
            link_wait(&linker, i);
    }
    g_free(ahead);
}
