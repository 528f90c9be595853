/* The accesses of a launch that a library call describes. */
#ifndef ANALYZER_MODEL_MEMORY_OPERANDS_H
#define ANALYZER_MODEL_MEMORY_OPERANDS_H

#include "analyzer/model/objects/state.h"

void add_library_operands(struct model *model, struct operation *operation);

#endif
