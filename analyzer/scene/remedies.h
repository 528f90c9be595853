/* Puts into a scene the calls and edges that its finding's fix would add. */
#ifndef ANALYZER_SCENE_REMEDIES_H
#define ANALYZER_SCENE_REMEDIES_H

#include "analyzer/checks/analysis.h"
#include "analyzer/scene/scene.h"

/* It inserts rows, so it comes before any other edge is added. */
void add_remedy(struct scene *scene, const struct finding *finding);

#endif
