/* Lays a finding's sightings out as a scene. */
#ifndef ANALYZER_DIAGRAM_LAYOUT_H
#define ANALYZER_DIAGRAM_LAYOUT_H

#include "analyzer/diagram/diagram.h"
#include "analyzer/diagram/select.h"

/* While the model that was watched is alive. The trace has `calls` after its horizon. */
struct scene *compose_scene(const struct cast *cast, uint64_t horizon, uint64_t calls);
void scene_free(void *scene);

#endif
