/* The operations whose completion the host has not seen. */
#ifndef ANALYZER_MODEL_ORDER_PENDING_H
#define ANALYZER_MODEL_ORDER_PENDING_H

#include "analyzer/model/objects/state.h"

/* Gives the step's call the next tick on `timeline`, to start after `clock`, and advances the clock. */
struct operation *pending_add(struct model *model, const struct step *step, struct timeline *timeline,
                              struct clock *clock);

/* The host has seen everything at `clock` complete. */
void pending_complete(struct model *model, const struct clock *clock);

void pending_clear(struct model *model);

/* The work at `clock` is complete, but no promise of CUDA's has told the program so. It stays pending. */
void note_unpromised_wait(const struct clock *clock, struct site site, bool by_function);

#endif
