/* What an operation does to the memory that it names, from all the evidence that there is. */
#ifndef ANALYZER_MODEL_MEMORY_ACCESSES_H
#define ANALYZER_MODEL_MEMORY_ACCESSES_H

#include "analyzer/model/memory/addresses.h"

/* Its declared_modes. */
const uint8_t *signature_of(struct model *model, const struct trace_kernel *kernel);

struct region *touched_region(const struct operation *operation, uint64_t address);

/* Fills in the operation's accesses. */
void resolve_accesses(struct model *model, struct operation *operation);
void release_accesses(struct model *model, struct operation *operation);

/* The enum footprint_flag of a launch. None for a described one: how a library orders its own work excuses no
 * one else. */
unsigned code_flags_of(struct model *model, struct operation *launch);

/* Gives the new one, which stays valid until the next is added. */
struct placed_access *add_access(struct model *model, struct operation *operation, struct region *region,
                                 const struct access *access);

/* The same in the region where the access starts. NULL if the operation has none there. */
struct placed_access *add_if_touched(struct model *model, struct operation *operation,
                                     const struct access *access);

#endif
