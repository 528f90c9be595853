#include "analyzer/model/footprint.h"

#include "analyzer/model/declared.h"
#include "analyzer/model/measured.h"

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
    if (region && !g_ptr_array_find(regions, region, NULL))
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

static void list_declared(struct model *model, const struct call *call, GArray *accesses)
{
    for (struct pointer_cursor at = pointers_of(model, call); next_word(&at);) {
        struct access access = {extent_linear(at.value, 1), signature_of(model, at.kernel)[at.parameter],
                                EVIDENCE_DECLARED, POSSIBLE, (int)at.parameter};

        g_array_append_val(accesses, access);
    }
}

static void list_operands(const struct call *call, GArray *accesses)
{
    for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(call); operand++) {
        struct access access = {.mode = operand == TRACE_TARGET ? ACCESS_WRITE : ACCESS_READ,
                                .evidence = EVIDENCE_EXACT,
                                .certainty = CERTAIN,
                                .parameter = -1};

        if (call->copy.found[operand] != TRACE_MEMORY_PAGEABLE && copy_extent(call, operand, &access.extent))
            g_array_append_val(accesses, access);
    }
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

static void list_kernel_accesses(struct model *model, struct operation *operation,
                                 const struct footprint *footprint, GArray *accesses)
{
    operation->code_is_unread = !footprint;
    operation->footprint_flags = footprint ? footprint->flags : 0;
    if (measurement_is_complete(operation->measurement))
        return;
    if (!footprint) {
        model->gaps.unread_launches++;
        list_declared(model, &operation->call, accesses);
        return;
    }
    model->gaps.guessed_launches += !(footprint->flags & FOOTPRINT_EXHAUSTIVE);
    g_array_append_vals(accesses, footprint->accesses, footprint->count);
}

/* Allocating and freeing count as writes of the whole: every use must lie between them. */
static void list_whole_region(const struct operation *operation, GArray *accesses)
{
    for (unsigned i = 0; i < operation->touch_count; i++) {
        const struct region *region = operation->touches[i].region;
        struct access access = {extent_linear(region->start, region->end - region->start), ACCESS_WRITE,
                                EVIDENCE_EXACT, CERTAIN, -1};

        g_array_append_val(accesses, access);
    }
}

void resolve_accesses(struct model *model, struct operation *operation)
{
    GArray *accesses = model->scratch_accesses;

    if (operation->resolved)
        return;
    operation->resolved = true;
    g_array_set_size(accesses, 0);

    bool is_launch = operation_kind(operation) == TRACE_OP_LAUNCH;
    const struct footprint *footprint =
        is_launch ? kernel_reader_footprint(model->kernels, &operation->call) : NULL;
    if (is_launch)
        list_kernel_accesses(model, operation, footprint, accesses);
    else if (is_allocator_operation(operation))
        list_whole_region(operation, accesses);
    else
        list_operands(&operation->call, accesses);

    operation->accesses = g_new(struct placed_access, accesses->len);
    for (unsigned i = 0; i < accesses->len; i++) {
        const struct access *access = &g_array_index(accesses, struct access, i);
        struct region *region = touched_region(operation, access->extent.start);

        if (region)
            operation->accesses[operation->access_count++] = placed_in(region, operation, access);
    }
    if (operation->measurement)
        add_measured_accesses(model, operation, footprint);

    size_t size = MAX(accesses->len, operation->access_count) * sizeof *operation->accesses;
    operation->size += size;
    model->pending_bytes += size;
}
