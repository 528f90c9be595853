/* The order that the model knew between a diagram's rows. */
#ifndef ANALYZER_DIAGRAM_EDGES_H
#define ANALYZER_DIAGRAM_EDGES_H

#include "analyzer/diagram/diagram.h"

/* Leaves out each edge that follows from the lanes and the other edges. */
void add_edges(struct diagram *diagram);

#endif
