/*
 * Making and ending objects. Ends act when their call begins and creations when it returns, since
 * another thread can be given a handle or an address the moment it is free.
 */
#ifndef ANALYZER_MODEL_ORDER_LIFETIMES_H
#define ANALYZER_MODEL_ORDER_LIFETIMES_H

#include "analyzer/model/order/ordering.h"

void end_objects(struct model *model, const struct step *step, struct wait *wait);

/* The two halves that a graph's memory nodes need. The first returns the region that it ended. */
struct region *end_region(struct model *model, const struct step *step);
void allocate(struct model *model, const struct step *step);

void make_objects(struct model *model, const struct step *step);

#endif
