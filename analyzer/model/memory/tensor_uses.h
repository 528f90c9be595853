/* Which tensors are alive, and which of them an operation uses. */
#ifndef ANALYZER_MODEL_MEMORY_TENSOR_USES_H
#define ANALYZER_MODEL_MEMORY_TENSOR_USES_H

#include "analyzer/model/objects/state.h"

/* Applies a birth or a death. */
void track_tensor(struct model *model, const struct step *step);

/* Sets `tensors` to those that the step's call names or was measured to touch, each once. */
void list_tensors(struct model *model, const struct step *step, GPtrArray *tensors);

/* For a new operation that has its tensors, tick and timeline. */
void note_tensor_uses(struct operation *operation);

/* Among those of the operation: by now the address may belong to another. NULL if there is none. */
struct tensor *touched_tensor(const struct operation *operation, uint64_t address);

#endif
