/* Executable graphs, as the recorder listed them and as they were changed since. */
#ifndef ANALYZER_MODEL_OBJECTS_GRAPHS_H
#define ANALYZER_MODEL_OBJECTS_GRAPHS_H

#include "analyzer/model/objects/state.h"

struct node {
    uint64_t handle;
    struct call action; /* owns its tail */
    struct site site;
    bool disabled;
    struct node *start; /* stands for its start, if an edge leaves from there */

    /* Filled in at the first launch. */
    GPtrArray *before, *after; /* struct node */
    unsigned unsorted_before;
    unsigned height;           /* the longest path from here */
    GPtrArray *free_timelines; /* while planning: those that earlier nodes have passed on to it */
    struct timeline *timeline; /* shared along a chain of nodes */
    struct clock clock;        /* at its end, during a replay */
};

struct edge {
    uint64_t from, to;
    enum trace_edge_kind kind;
};

struct graph {
    struct site defined_by;
    GArray *edges; /* as handles: one may be listed before its nodes are */
    GHashTable *by_handle;
    GPtrArray *nodes;     /* once planned, each after those it depends on */
    GPtrArray *timelines; /* NULL until planned */
    bool is_unknown;      /* changed in a way that the trace does not describe */
    unsigned programmatic_edges;
    struct clock last_replay;
};

struct graphs *graphs_new(void);
void graphs_free(struct graphs *graphs);

struct graph *find_graph(const struct model *model, uint64_t handle);

/* Adds an empty node that has no handle. */
struct node *add_empty_node(struct graph *graph);

void define_graph(struct model *model, const struct step *step);

/* Applies a successful call that adds to, changes or destroys a graph. */
void edit_graphs(struct model *model, const struct step *step);

#endif
