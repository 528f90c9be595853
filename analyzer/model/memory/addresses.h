/* Which memory a call names. */
#ifndef ANALYZER_MODEL_MEMORY_ADDRESSES_H
#define ANALYZER_MODEL_MEMORY_ADDRESSES_H

#include "analyzer/model/objects/state.h"
#include "analyzer/read/call.h"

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

/* `region` may be NULL. */
void add_region_once(GPtrArray *regions, struct region *region);

/* Adds each region that the call has a pointer into to `regions`, once. */
void list_regions(struct model *model, const struct call *call, GPtrArray *regions);

/* Whether the library's operands are all that matters of the launch, whatever its kernel is given. */
static inline bool is_described(const struct trace_library_call *library)
{
    return library && !(library->flags & TRACE_LIBRARY_CALL_PARTIAL);
}

/* Each word or operand of a launch, copy or memset that may be an address. */
void visit_addresses(struct model *model, const struct call *call,
                     void (*visit)(struct model *, uint64_t address, void *data), void *data);

#endif
