/* Launching a graph: its nodes become operations, ordered by its edges alone. */
#ifndef ANALYZER_MODEL_ORDER_GRAPH_LAUNCH_H
#define ANALYZER_MODEL_ORDER_GRAPH_LAUNCH_H

#include "analyzer/model/objects/state.h"

void replay_graph(struct model *model, const struct step *step);

#endif
