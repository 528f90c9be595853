/* Which memory an operation names, and what it does there. */
#ifndef ANALYZER_MODEL_MEMORY_ACCESSES_H
#define ANALYZER_MODEL_MEMORY_ACCESSES_H

#include "analyzer/model/objects/state.h"

/* False if the operand is no range of linear memory, or is empty. */
bool copy_extent(const struct call *call, enum trace_operand operand, struct extent *extent);

static inline enum trace_operand last_operand(const struct call *call)
{
    return call->head.record.op == TRACE_OP_COPY ? TRACE_SOURCE : TRACE_TARGET;
}

/* As regions_at, but it knows unmapped parts of a reserved range, and memory of unknown origin. */
struct region *memory_at(struct model *model, uint64_t address);

/* Walks the words of a launch's arguments. */
struct pointer_cursor {
    const struct call *call;
    const struct trace_kernel *kernel;
    unsigned parameter;
    size_t offset;
    uint64_t value;
};

struct pointer_cursor pointers_of(const struct model *model, const struct call *call);
bool next_word(struct pointer_cursor *at);

/* Its declared_modes. */
const uint8_t *signature_of(struct model *model, const struct trace_kernel *kernel);

/* `region` may be NULL. */
void add_region_once(GPtrArray *regions, struct region *region);

/* Adds each region that the call has a pointer into to `regions`, once. */
void list_regions(struct model *model, const struct call *call, GPtrArray *regions);

struct region *touched_region(const struct operation *operation, uint64_t address);

/* Fills in the operation's accesses. */
void resolve_accesses(struct model *model, struct operation *operation);
void release_accesses(struct model *model, struct operation *operation);

/* The enum footprint_flag of a launch. One with no pointer among its arguments stays unresolved. */
unsigned code_flags_of(struct model *model, struct operation *launch);

/* Gives the new one, which stays valid until the next is added. */
struct placed_access *add_access(struct model *model, struct operation *operation, struct region *region,
                                 const struct access *access);

#endif
