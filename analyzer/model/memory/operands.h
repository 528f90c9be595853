/* The accesses of a launch that a library call describes. */
#ifndef ANALYZER_MODEL_MEMORY_OPERANDS_H
#define ANALYZER_MODEL_MEMORY_OPERANDS_H

#include "analyzer/model/objects/state.h"

void add_library_operands(struct model *model, struct operation *operation);

/* False if it is empty or malformed. */
bool operand_access(const struct trace_buffer *buffer, struct access *access);

#endif
