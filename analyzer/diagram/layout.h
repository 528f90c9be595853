/* Lays a finding's snapshots out as a diagram. */
#ifndef ANALYZER_DIAGRAM_LAYOUT_H
#define ANALYZER_DIAGRAM_LAYOUT_H

#include "analyzer/diagram/diagram.h"
#include "analyzer/diagram/select.h"

/* While the model that was watched is alive. The trace has `calls` after its horizon. */
struct diagram *lay_out_diagram(const struct selection *selection, uint64_t horizon, uint64_t calls);
void diagram_free(void *diagram);

#endif
