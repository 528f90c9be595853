/*
 * Who waits for whom at the end of a job. A node needs all of those that its edges lead to. Order between
 * streams, by events or otherwise, is already in the summaries, as which batch is queued behind which.
 */
#ifndef ANALYZER_JOB_WAIT_GRAPH_H
#define ANALYZER_JOB_WAIT_GRAPH_H

#include "analyzer/job/channels.h"

/* In nanoseconds: no shorter wait is long. */
#define LEAST_PATIENCE UINT64_C(4000000000)

enum node_kind {
    NODE_THREAD,     /* returns once some batches have finished */
    NODE_FINISH,     /* of a batch: needs its start, and its collectives */
    NODE_START,      /* of a batch: needs those that it is queued behind to finish */
    NODE_COLLECTIVE, /* needs each rank to have started its part */
    NODE_ARRIVAL,    /* of a rank that has yet to call: needs the thread that will */
};

struct wait_node {
    enum node_kind kind;
    unsigned process;
    union {
        const struct blocked_thread *thread;
        const struct unfinished_batch *batch;
        const struct unfinished_call *call; /* of a collective: that of `process` */
        const struct member *member;        /* of an arrival */
    };
    bool is_explained; /* it waits for something that has been reported */
    bool lacks_ranks;  /* a collective with ranks that no trace shows */
};

struct wait_edge {
    unsigned from, to;
    const struct unfinished_call *call; /* between a batch and a collective: the batch's part in it */
    bool is_firm;                       /* certain enough, or seen for long enough, to prove a deadlock */
};

/* The edges that leave or enter each node. */
struct adjacency {
    unsigned *starts;
    const struct wait_edge **edges;
};

struct wait_graph {
    const struct job *job;
    GArray *nodes, *edges;
    struct adjacency out, in;
    uint64_t patience; /* a wait of more nanoseconds than this is long */
    bool is_serial;    /* supposes that each GPU runs one collective at a time, as it may */
};

#define EACH_EDGE(edge, adjacency, node)                                                                     \
    for (const struct wait_edge **at_ = (adjacency).edges + (adjacency).starts[node], *(edge);               \
         at_ < (adjacency).edges + (adjacency).starts[(node) + 1] && ((edge) = *at_); at_++)

/* What waits for a call that ranks disagree on is explained from the start. */
struct wait_graph *wait_graph_new(const struct job *job, bool is_serial);
void wait_graph_free(struct wait_graph *graph);

/* Gives each node with label 0 the label of one that leads to it by `adjacency`, starting from `queue`. */
void spread_labels(const struct wait_graph *graph, const struct adjacency *adjacency, GArray *queue,
                   unsigned *labels);

/* Marks the nodes in `queue`, and all that wait for them, as explained. */
void wait_graph_explain(struct wait_graph *graph, GArray *queue);

static inline struct wait_node *node_at(const struct wait_graph *graph, unsigned node)
{
    return &g_array_index(graph->nodes, struct wait_node, node);
}

static inline const struct standstill *standstill_of(const struct wait_graph *graph, unsigned node)
{
    return job_process_at(graph->job, node_at(graph, node)->process)->standstill;
}

static inline double in_seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e9;
}

#endif
