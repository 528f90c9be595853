/* What a graph's first launch works out for all: the order of its nodes, and their timelines. */
#ifndef ANALYZER_MODEL_ORDER_GRAPH_PLAN_H
#define ANALYZER_MODEL_ORDER_GRAPH_PLAN_H

#include "analyzer/model/objects/graphs.h"

/* `start` is what the launch comes after. Marks the graph unknown if its edges make no sense. */
void plan_graph(struct model *model, struct graph *graph, const struct clock *start);

#endif
