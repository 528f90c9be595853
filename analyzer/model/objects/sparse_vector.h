/* The sparse vectors that clocks are made of. Each function does what the clock's of that name does. */
#ifndef ANALYZER_MODEL_OBJECTS_SPARSE_VECTOR_H
#define ANALYZER_MODEL_OBJECTS_SPARSE_VECTOR_H

#include "analyzer/model/objects/vector_clock.h"

void ticks_prune(struct tick_vector *ticks);
void ticks_advance(struct tick_vector *ticks, struct timeline *timeline, tick tick);
void ticks_join(struct tick_vector *ticks, const struct tick_vector *other);
void ticks_copy(struct tick_vector *ticks, const struct tick_vector *other);
tick ticks_know(const struct tick_vector *ticks, const struct timeline *timeline);

/* Keeps only the entries that are ahead of `other`. */
void ticks_drop_known(struct tick_vector *ticks, const struct tick_vector *other);

#endif
