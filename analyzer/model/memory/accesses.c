#include "analyzer/model/memory/accesses.h"

#include "analyzer/model/memory/measured.h"
#include "analyzer/model/memory/signature.h"

#include <string.h>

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

void list_regions(struct model *model, const struct call *call, GPtrArray *regions)
{
    if (call->head.record.op == TRACE_OP_LAUNCH) {
        for (struct pointer_cursor at = pointers_of(model, call); next_word(&at);)
            add_region_once(regions, memory_at(model, at.value));
    } else if (call->head.record.op == TRACE_OP_COPY || call->head.record.op == TRACE_OP_MEMSET) {
        for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(call); operand++)
            add_region_once(regions, operand_region(model, call, operand));
    } else {
        add_region_once(regions, regions_at(&model->regions, call->memory.address));
    }
}

const uint8_t *signature_of(struct model *model, const struct trace_kernel *kernel)
{
    void *key = GUINT_TO_POINTER(kernel->head.id);
    uint8_t *modes = g_hash_table_lookup(model->signatures, key);

    if (!modes) {
        modes = declared_modes(symbols_kernel_name(model->symbols, kernel->head.id), kernel->parameter_count);
        g_hash_table_insert(model->signatures, key, modes);
    }
    return modes;
}

/* Among those of the launch: by now the address may belong to another allocation. */
struct region *touched_region(const struct operation *operation, uint64_t address)
{
    struct region *smallest = NULL;

    for (unsigned i = 0; i < operation->touch_count; i++) {
        struct region *region = operation->touches[i].region;

        if (address >= region->start && address < region->end &&
            (!smallest || region->end - region->start < smallest->end - smallest->start))
            smallest = region;
    }
    return smallest;
}

void release_accesses(struct model *model, struct operation *operation)
{
    size_t size = operation->access_room * sizeof *operation->accesses;

    model->pending_bytes -= size;
    freelist_give(&model->freelist, operation->accesses, size);
}

static void reserve_accesses(struct model *model, struct operation *operation, unsigned room)
{
    struct placed_access *accesses = freelist_take(&model->freelist, room * sizeof *accesses);

    if (operation->accesses) {
        memcpy(accesses, operation->accesses, operation->access_count * sizeof *accesses);
        release_accesses(model, operation);
    }
    model->pending_bytes += room * sizeof *accesses;
    operation->accesses = accesses;
    operation->access_room = room;
}

struct placed_access *add_access(struct model *model, struct operation *operation, struct region *region,
                                 const struct access *access)
{
    if (operation->access_count == operation->access_room)
        reserve_accesses(model, operation, operation->access_room + operation->access_room / 2 + 1);

    struct placed_access *placed = &operation->accesses[operation->access_count++];
    placed->interval.start = access->extent.start;
    placed->interval.end = extent_end(&access->extent);
    placed->access = *access;
    placed->operation = operation;
    placed->region = region;
    placed->in_tree = placed->may_be_atomic = false;
    return placed;
}

static void add_if_touched(struct model *model, struct operation *operation, const struct access *access)
{
    struct region *region = touched_region(operation, access->extent.start);

    if (region)
        add_access(model, operation, region, access);
}

static void add_declared(struct model *model, struct operation *operation)
{
    for (struct pointer_cursor at = pointers_of(model, &operation->call); next_word(&at);) {
        struct access access = {extent_linear(at.value, 1), signature_of(model, at.kernel)[at.parameter],
                                EVIDENCE_DECLARED, POSSIBLE, .parameter = (int)at.parameter};

        add_if_touched(model, operation, &access);
    }
}

static void add_operands(struct model *model, struct operation *operation)
{
    const struct call *call = &operation->call;

    reserve_accesses(model, operation, last_operand(call) + 1);
    for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(call); operand++) {
        struct access access = {.mode = operand == TRACE_TARGET ? ACCESS_WRITE : ACCESS_READ,
                                .evidence = EVIDENCE_EXACT,
                                .certainty = CERTAIN,
                                .parameter = -1};

        if (call->copy.found[operand] != TRACE_MEMORY_PAGEABLE && copy_extent(call, operand, &access.extent))
            add_if_touched(model, operation, &access);
    }
}

static void add_inferred(struct model *model, struct operation *operation, const struct footprint *footprint)
{
    model->gaps.guessed_launches += !(footprint->flags & FOOTPRINT_EXHAUSTIVE);
    reserve_accesses(model, operation, footprint->count);
    for (unsigned i = 0; i < footprint->count; i++)
        add_if_touched(model, operation, &footprint->accesses[i]);
}

static void add_kernel_accesses(struct model *model, struct operation *operation)
{
    const struct footprint *footprint = kernel_reader_footprint(model->kernels, &operation->call);
    bool is_measured = measurement_is_complete(operation->measurement);

    operation->code_is_unread = !footprint;
    operation->footprint_flags = footprint ? footprint->flags : 0;
    if (!is_measured && footprint) {
        add_inferred(model, operation, footprint);
    } else if (!is_measured) {
        model->gaps.unread_launches++;
        add_declared(model, operation);
    }
    if (operation->measurement)
        add_measured_accesses(model, operation, footprint);
}

/* Allocating and freeing count as writes of the whole: every use must lie between them. */
static void add_whole_regions(struct model *model, struct operation *operation)
{
    for (unsigned i = 0; i < operation->touch_count; i++) {
        const struct region *region = operation->touches[i].region;
        struct access access = {extent_linear(region->start, region->end - region->start), ACCESS_WRITE,
                                EVIDENCE_EXACT, CERTAIN, .parameter = -1};

        add_if_touched(model, operation, &access);
    }
}

void resolve_accesses(struct model *model, struct operation *operation)
{
    if (operation->resolved)
        return;
    operation->resolved = true;
    if (operation_kind(operation) == TRACE_OP_LAUNCH)
        add_kernel_accesses(model, operation);
    else if (is_allocator_operation(operation))
        add_whole_regions(model, operation);
    else
        add_operands(model, operation);
}

unsigned code_flags_of(struct model *model, struct operation *launch)
{
    if (launch->touch_count) {
        resolve_accesses(model, launch);
        return launch->footprint_flags;
    }

    const struct footprint *footprint = kernel_reader_footprint(model->kernels, &launch->call);
    return footprint ? footprint->flags : 0;
}
