/* The calls that make and launch one executable graph in a synthetic program. */
#ifndef TESTS_ANALYZER_GRAPH_CALLS_H
#define TESTS_ANALYZER_GRAPH_CALLS_H

#include "tests/analyzer/cuda_calls.h"

enum test_node {
    FIRST_NODE = 0x400,
    SECOND_NODE,
};

void instantiate_graph(void);
/* Turns `action`, the last call added, into a node. */
void as_node(enum test_node node, struct call *action);
struct call *add_edge(enum test_node from, enum test_node to);

/* Any operation that names the graph, and perhaps a node. */
struct call *on_graph(enum trace_op op, uint64_t node);
struct call *launch_graph(uint64_t stream);

#endif
