/* Calls that the recorder does not know. One may wait for earlier work, or make a stream wait. */
#ifndef ANALYZER_MODEL_ORDER_UNKNOWN_CALLS_H
#define ANALYZER_MODEL_ORDER_UNKNOWN_CALLS_H

#include "analyzer/model/objects/state.h"

/* For the report's list of what was not checked. */
void count_unmodelled(struct model *model, const struct step *step);

void note_unknown_call(struct model *model, const struct step *step);

#endif
