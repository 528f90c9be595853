#include "analyzer/model/memory/addresses.h"

bool copy_extent(const struct call *call, enum trace_operand operand, struct extent *extent)
{
    const struct trace_copy *copy = &call->copy;

    *extent = (struct extent){copy->address[operand], copy->width, copy->height,
                              copy->pitch[operand],   copy->depth, copy->slice_pitch[operand]};
    return copy->stated[operand] != TRACE_SIDE_ARRAY && copy->stated[operand] != TRACE_SIDE_SYMBOL &&
           extent_normalize(extent);
}

struct region *memory_at(struct model *model, uint64_t address)
{
    struct region *region = regions_at(&model->regions, address), *unknown = model->regions.unknown;

    if (!region && address >= unknown->start && address < unknown->end)
        return unknown;
    if (region && region->kind == TRACE_MEMORY_RESERVED && model->mappings.ended.length) {
        struct region *mapping = regions_at(&model->mappings, address);

        if (mapping && !region_is_alive(mapping))
            return mapping;
    }
    return region;
}

/* Pageable memory has no region: malloc may hand the same bytes to someone else at any time. */
static struct region *operand_region(struct model *model, const struct call *call, enum trace_operand operand)
{
    enum trace_memory_kind found = call->copy.found[operand];
    struct extent extent;

    if (!copy_extent(call, operand, &extent) || found == TRACE_MEMORY_PAGEABLE)
        return NULL;

    struct region *region = regions_at(&model->regions, extent.start);
    if (region_is_alive(region))
        return region;
    if (found == TRACE_MEMORY_UNKNOWN)
        return NULL;
    region = model->regions.unknown;
    region->start = MIN(region->start, extent.start);
    region->end = MAX(region->end, extent_end(&extent));
    return region;
}

struct pointer_cursor pointers_of(const struct model *model, const struct call *call)
{
    const struct kernel *kernel = trace_kernel(model->trace, call->launch.kernel);

    return (struct pointer_cursor){.call = call, .kernel = kernel ? kernel->definition : NULL};
}

/* Any aligned word of any parameter may be a pointer: structures and lambdas come by value. */
bool next_word(struct pointer_cursor *at)
{
    for (; at->kernel && at->parameter < at->kernel->parameter_count; at->parameter++) {
        struct trace_parameter parameter = at->kernel->parameters[at->parameter];
        size_t end = MIN((size_t)parameter.offset + parameter.size, at->call->launch.argument_bytes);

        at->offset = MAX(at->offset, trace_padded(parameter.offset));
        if (at->offset + sizeof at->value <= end) {
            memcpy(&at->value, at->call->tail + at->offset, sizeof at->value);
            at->offset += sizeof at->value;
            return true;
        }
    }
    return false;
}

void add_region_once(GPtrArray *regions, struct region *region)
{
    for (unsigned i = 0; region && i < regions->len; i++)
        if (regions->pdata[i] == region)
            return;
    if (region)
        g_ptr_array_add(regions, region);
}

void visit_addresses(struct model *model, const struct call *call,
                     void (*visit)(struct model *, uint64_t address, void *data), void *data)
{
    const struct trace_library_call *library = call_library(call);
    enum payload payload = op_payload(call->head.record.op);

    for (uint32_t i = 0; library && i < library->count; i++)
        visit(model, library->buffers[i].start, data);
    if (payload == PAYLOAD_LAUNCH && !is_described(library))
        for (struct pointer_cursor at = pointers_of(model, call); next_word(&at);)
            visit(model, at.value, data);
    for (enum trace_operand operand = TRACE_TARGET; payload == PAYLOAD_COPY && operand <= last_operand(call);
         operand++)
        visit(model, call->copy.address[operand], data);
}

static void add_region_at(struct model *model, uint64_t address, void *regions)
{
    add_region_once(regions, memory_at(model, address));
}

void list_regions(struct model *model, const struct call *call, GPtrArray *regions)
{
    if (call->head.record.op == TRACE_OP_LAUNCH) {
        visit_addresses(model, call, add_region_at, regions);
    } else if (call->head.record.op == TRACE_OP_COPY || call->head.record.op == TRACE_OP_MEMSET) {
        for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(call); operand++)
            add_region_once(regions, operand_region(model, call, operand));
    } else {
        add_region_once(regions, regions_at(&model->regions, call->memory.address));
    }
}
