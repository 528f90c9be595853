/* The order that the model knew between a scene's rows. */
#ifndef ANALYZER_SCENE_LINKS_H
#define ANALYZER_SCENE_LINKS_H

#include "analyzer/scene/scene.h"

/* Leaves out each edge that follows from the lanes and the other edges. */
void add_links(struct scene *scene);

#endif
