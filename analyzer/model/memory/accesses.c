#include "analyzer/model/memory/accesses.h"

#include "analyzer/model/memory/measured.h"
#include "analyzer/model/memory/operands.h"
#include "analyzer/model/memory/signature.h"
#include "analyzer/model/memory/tensor_uses.h"

#include <string.h>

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
    placed->tensor = touched_tensor(operation, access->extent.start);
    placed->operand = NULL;
    placed->is_implied = placed->in_tree = placed->may_be_atomic = false;
    return placed;
}

struct placed_access *add_if_touched(struct model *model, struct operation *operation,
                                     const struct access *access)
{
    struct region *region = touched_region(operation, access->extent.start);

    return region ? add_access(model, operation, region, access) : NULL;
}

static void add_implied_bound(struct model *model, struct operation *operation, struct access access)
{
    struct region *region = touched_region(operation, access.extent.start);
    const struct tensor *tensor = touched_tensor(operation, access.extent.start);

    if (!region || region->kind == TRACE_MEMORY_UNKNOWN)
        return;
    access.extent = tensor ? tensor_bytes(tensor) : region_bytes(region);
    access.certainty = POSSIBLE;
    access.is_bound = true;
    add_access(model, operation, region, &access)->is_implied = true;
}

/* An access at an unknown distance from its pointer may meet anything in the same tensor or allocation. */
static void add_implied_bounds(struct model *model, struct operation *operation)
{
    for (unsigned i = 0, count = operation->access_count; i < count; i++)
        if (operation->accesses[i].access.certainty != CERTAIN && !operation->accesses[i].access.is_bound)
            add_implied_bound(model, operation, operation->accesses[i].access);
}

static bool has_access_near(const struct operation *operation, uint64_t pointer)
{
    const struct region *region = touched_region(operation, pointer);
    const struct tensor *tensor = touched_tensor(operation, pointer);

    for (unsigned i = 0; i < operation->access_count; i++)
        if (operation->accesses[i].region == region && operation->accesses[i].tensor == tensor)
            return true;
    return false;
}

/* An access that the code does not trace to an argument may yet go through one that seems unused. */
static void add_unexplained_pointers(struct model *model, struct operation *operation)
{
    for (struct pointer_cursor at = pointers_of(model, &operation->call); next_word(&at);)
        if (touched_region(operation, at.value) && !has_access_near(operation, at.value))
            add_implied_bound(model, operation,
                              (struct access){extent_linear(at.value, 1), ACCESS_UNKNOWN, EVIDENCE_DECLARED,
                                              .parameter = (int)at.parameter});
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

/* A limit that the code reads from memory leaves a bound wider than its tensor. A map states its own. */
static void add_within_tensor(struct model *model, struct operation *operation, struct access access)
{
    const struct tensor *tensor = touched_tensor(operation, access.extent.start);

    if (access.is_bound && !(operation->footprint_flags & FOOTPRINT_BULK_COPIES) && tensor &&
        extent_end(&access.extent) > tensor->interval.end)
        access.extent = extent_linear(access.extent.start, tensor->interval.end - access.extent.start);
    add_if_touched(model, operation, &access);
}

static void add_inferred(struct model *model, struct operation *operation, const struct footprint *footprint)
{
    model->gaps.guessed_launches += !(footprint->flags & FOOTPRINT_EXHAUSTIVE);
    model->gaps.device_map_launches += (footprint->flags & FOOTPRINT_DEVICE_MAP) != 0;
    model->gaps.indirect_launches -= !operation->measurement && footprint->flags & FOOTPRINT_ATTRIBUTED;
    reserve_accesses(model, operation, operation->access_count + footprint->count);
    for (unsigned i = 0; i < footprint->count; i++)
        add_within_tensor(model, operation, footprint->accesses[i]);
    if (!(footprint->flags & FOOTPRINT_ATTRIBUTED))
        add_unexplained_pointers(model, operation);
}

static void add_kernel_accesses(struct model *model, struct operation *operation)
{
    model->gaps.contested_launches++;
    if (operation->library)
        add_library_operands(model, operation);
    if (is_described(operation->library))
        return;

    const struct footprint *footprint = kernel_reader_footprint(model->kernels, &operation->call);
    operation->code_is_unread = !footprint;
    operation->footprint_flags = footprint ? footprint->flags : 0;

    bool is_measured = measurement_tells_all(operation->measurement, footprint);
    if (!is_measured && footprint) {
        add_inferred(model, operation, footprint);
    } else if (!is_measured) {
        model->gaps.unread_launches++;
        add_declared(model, operation);
    }
    if (operation->measurement)
        add_measured_accesses(model, operation, footprint);
    add_implied_bounds(model, operation);
}

/* Allocating and freeing count as writes of the whole: every use must lie between them. */
static void add_whole_regions(struct model *model, struct operation *operation)
{
    for (unsigned i = 0; i < operation->touch_count; i++) {
        const struct region *region = operation->touches[i].region;
        struct access access = {region_bytes(region), ACCESS_WRITE, EVIDENCE_EXACT, CERTAIN, .parameter = -1};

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
    if (is_described(launch->library))
        return 0;
    if (launch->touch_count) {
        resolve_accesses(model, launch);
        return launch->footprint_flags;
    }

    const struct footprint *footprint = kernel_reader_footprint(model->kernels, &launch->call);
    return footprint ? footprint->flags : 0;
}
