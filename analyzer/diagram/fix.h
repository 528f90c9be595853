/* Puts into a diagram the calls and edges that its finding's fix would add. */
#ifndef ANALYZER_DIAGRAM_FIX_H
#define ANALYZER_DIAGRAM_FIX_H

#include "analyzer/checks/analysis.h"
#include "analyzer/diagram/diagram.h"

/* It inserts rows, so it comes before any other edge is added. */
void add_fix(struct diagram *diagram, const struct finding *finding);

#endif
