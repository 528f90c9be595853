/* The control flow of a kernel, with a copy of each function for each place that calls it. */
#ifndef ANALYZER_KERNEL_SASS_GRAPH_H
#define ANALYZER_KERNEL_SASS_GRAPH_H

#include "analyzer/kernel/sass/instruction.h"

/* The node of a place that cannot be followed. The entry comes next. */
enum {
    NODE_NOWHERE,
    NODE_ENTRY,
};

enum {
    MOST_BROADCASTS = 32
};

struct node {
    const struct instruction *instruction;
    unsigned first_edge, edge_count; /* the first edge goes to the next instruction, the rest are jumps */
    unsigned predecessors, first_source, sole_predecessor;
    unsigned rank;          /* a node comes before its successors, and a loop before its exits */
    unsigned depth;         /* of loops around it */
    unsigned loop_end;      /* for the head of a loop, the highest rank in it */
    bool may_be_fatal;      /* leads straight to a trap, or to a call that may be a failed assert */
    bool stores_pointer;    /* in a slice: what it stores is computed, since it may be a pointer */
    uint8_t broadcast;      /* in a slice: from 1, the same for a store to shared memory and its loads */
    uint32_t return_offset; /* for a return, what its register must hold */
};

struct graph {
    struct node *nodes;
    unsigned *edges;   /* NODE_NOWHERE also stands for an edge that is never taken */
    unsigned *sources; /* the edges, reversed */
    unsigned count;
    unsigned broadcast_count;
    bool has_doubtful_calls; /* taken for jumps, so that a return may not go where the graph says */
};

struct graph *graph_build(const GArray *instructions);

/* Takes both arrays. */
struct graph *graph_new(GArray *nodes, GArray *edges);
void graph_free(struct graph *graph);

/* True if the node may go on to a place that is not among its successors. */
bool graph_may_lose_track(const struct graph *graph, const struct node *node);

/* Sets each node's predecessors, rank and loop. */
void graph_order(struct graph *graph);

static inline unsigned graph_successor(const struct graph *graph, const struct node *node, unsigned edge)
{
    return graph->edges[node->first_edge + edge];
}

#endif
