/* Hands out timelines, and keeps their number bounded when streams and graphs come and go. */
#ifndef ANALYZER_MODEL_OBJECTS_TIMELINES_H
#define ANALYZER_MODEL_OBJECTS_TIMELINES_H

#include "analyzer/model/objects/state.h"

struct timeline *open_timeline(struct model *model);
void close_timeline(struct model *model, struct timeline *timeline);
/* Makes a closed timeline available again if its work is done. */
void recycle_timeline(struct model *model, struct timeline *timeline);

/*
 * Reopens a closed, unfinished timeline whose work all comes before `clock`, so that work at `clock` can
 * continue it. NULL if there is none, or while so few are unfinished that each can keep its own history.
 */
struct timeline *inherit_timeline(struct model *model, const struct clock *clock);

#endif
