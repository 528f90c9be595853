/* Lays a finding's sightings out as a scene. */
#ifndef ANALYZER_SCENE_COMPOSE_H
#define ANALYZER_SCENE_COMPOSE_H

#include "analyzer/scene/casts.h"
#include "analyzer/scene/scene.h"

/* While the model that was watched is alive. The trace has `calls` after its horizon. */
struct scene *compose_scene(const struct cast *cast, uint64_t horizon, uint64_t calls);
void scene_free(void *scene);

#endif
