/* What the picture of a finding shows: rows in the order of calls, across lanes, and edges between them. */
#ifndef ANALYZER_DIAGRAM_DIAGRAM_H
#define ANALYZER_DIAGRAM_DIAGRAM_H

#include "analyzer/diagram/call_snapshot.h"

enum {
    NO_LANE = -1
};

enum lane_kind {
    LANE_THREAD,
    LANE_STREAM,
    LANE_BRANCH, /* a chain of nodes in one replay of a graph */
};

struct lane {
    enum lane_kind kind;
    const struct call_snapshot *first; /* that is on it */
    char *name, *context;              /* NULL for a thread */
};

enum row_kind {
    ROW_CALL,
    ROW_NODE,
    ROW_RETURN, /* of a wait during which other rows happened */
    ROW_GAP,
    ROW_FIX, /* what the program lacks */
};

struct row {
    enum row_kind kind;
    struct call_snapshot *snapshot; /* for a fix, the one next to it or that it moves; NULL for a gap */
    int thread_lane, stream_lane;
    uint32_t sites; /* a bit for each of the selection's sites that it is */
    union {
        struct {
            uint64_t calls, nodes;
            bool is_lost; /* the trace lacks more */
        } gap;
        struct {
            const char *step; /* NULL if it is the snapshot's call, moved */
            const char *place;
        } fix;
    };
};

/* Those that a lane implies are left out, as is the one from a row's thread to its stream. */
enum edge_kind {
    EDGE_EVENT,
    EDGE_LEGACY,
    EDGE_GRAPH,
    EDGE_INDIRECT, /* by way of calls that are not shown, or of values in memory */
    EDGE_HOST_WAIT,
    EDGE_USUAL_WAIT,
    EDGE_MISSING,
};

struct edge_end {
    unsigned row;
    int lane;
};

struct diagram_edge {
    enum edge_kind kind;
    struct edge_end from, to;
};

/* The model's contexts and timelines are gone by the time that it is read. */
struct diagram {
    GArray *lanes, *rows, *edges;
};

static inline const struct row *row_at(const struct diagram *diagram, unsigned index)
{
    return &g_array_index(diagram->rows, struct row, index);
}

static inline struct edge_end thread_end(const struct diagram *diagram, unsigned row)
{
    return (struct edge_end){row, row_at(diagram, row)->thread_lane};
}

/* On the row's stream, if it has one. */
static inline struct edge_end work_end(const struct diagram *diagram, unsigned row)
{
    int lane = row_at(diagram, row)->stream_lane;

    return lane == NO_LANE ? thread_end(diagram, row) : (struct edge_end){row, lane};
}

static inline void add_edge(struct diagram *diagram, enum edge_kind kind, struct edge_end from,
                            struct edge_end to)
{
    g_array_append_vals(diagram->edges, &(struct diagram_edge){kind, from, to}, 1);
}

#endif
