/*
 * Making and ending objects. Ends act when their call begins and creations when it returns, since
 * another thread can be given a handle or an address the moment it is free.
 */
#ifndef ANALYZER_MODEL_LIFETIMES_H
#define ANALYZER_MODEL_LIFETIMES_H

#include "analyzer/model/ordering.h"

void end_objects(struct model *model, const struct step *step, struct wait *wait);

bool makes_objects(enum trace_op op);
void make_objects(struct model *model, const struct step *step);

#endif
