/* Launching a graph: its nodes become operations, ordered by its edges alone. */
#ifndef ANALYZER_MODEL_ORDER_GRAPH_LAUNCH_H
#define ANALYZER_MODEL_ORDER_GRAPH_LAUNCH_H

#include "analyzer/model/objects/state.h"

void replay_graph(struct model *model, const struct step *step);

/* An upload takes its turn among the graph's launches and other uploads. */
void upload_graph(struct model *model, const struct step *step);

#endif
