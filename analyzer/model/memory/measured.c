#include "analyzer/model/memory/measured.h"

#include "analyzer/model/memory/accesses.h"

enum {
    WIDEST_FLAG = 8
};

static bool reaches(const struct extent *extent, uint64_t start, uint64_t end)
{
    struct extent span = extent_linear(start, end - start);
    uint64_t shared;

    return start < end && extents_overlap(extent, &span, &shared);
}

/* The driver may put its own data, or a module's, where freed memory was; a pool keeps its addresses. */
static void list_regions_in(struct model *model, const struct extent *extent, GPtrArray *regions)
{
    uint64_t at = extent->start, end = extent_end(extent);

    for (struct region *region; at < end && (region = regions_first_in(&model->regions, at, end));) {
        bool is_known = region_is_alive(region) ||
                        (region->pool_context && region->pool_context->lifetime.state == ALIVE);

        if (reaches(extent, at, region->start))
            add_region_once(regions, model->regions.unknown);
        if (reaches(extent, region->start, region->end))
            add_region_once(regions, is_known ? region : model->regions.unknown);
        at = MAX(region->end, at + 1);
    }
    if (reaches(extent, at, end))
        add_region_once(regions, model->regions.unknown);
}

void list_measured_regions(struct model *model, const struct trace_measurement *measurement,
                           GPtrArray *regions)
{
    for (uint32_t i = 0; i < measurement->range_count; i++) {
        struct access access = measured_access(&measurement->ranges[i]);

        list_regions_in(model, &access.extent, regions);
    }
}

static int parameter_into(const struct model *model, const struct placed_access *placed)
{
    for (struct pointer_cursor at = pointers_of(model, &placed->operation->call); next_word(&at);)
        if (reaches(&placed->access.extent, at.value, at.value + 1))
            return (int)at.parameter;
    return -1;
}

/* A volatile or relaxed access is measured as a plain one, so only the code can tell. */
static bool may_be_atomic(const struct placed_access *placed, const struct footprint *inferred)
{
    const struct access *access = &placed->access;
    bool is_narrow = access->extent.width <= WIDEST_FLAG;
    uint64_t shared;

    if (!inferred)
        return is_narrow;
    for (const struct access *at = inferred->accesses; at < inferred->accesses + inferred->count; at++) {
        bool in_region = at->extent.start >= placed->region->start && at->extent.start < placed->region->end;

        if (at->mode == ACCESS_ATOMIC && (extents_overlap(&at->extent, &access->extent, &shared) ||
                                          (at->certainty != CERTAIN && in_region)))
            return true;
    }
    return !(inferred->flags & FOOTPRINT_ATTRIBUTED) &&
           (inferred->flags & (FOOTPRINT_POLLS | FOOTPRINT_SIGNALS) ||
            (is_narrow && access->mode == ACCESS_READ));
}

/* The first address after `at` where another of the operation's regions may take over. */
static uint64_t next_boundary(const struct operation *operation, uint64_t at)
{
    uint64_t boundary = UINT64_MAX;

    for (unsigned i = 0; i < operation->touch_count; i++) {
        const struct region *region = operation->touches[i].region;

        if (region->end > at)
            boundary = MIN(boundary, region->start > at ? region->start : region->end);
    }
    return boundary;
}

static void add_pieces(struct model *model, struct operation *operation, struct access access,
                       const struct footprint *inferred)
{
    const struct extent whole = access.extent;

    for (uint64_t at = whole.start, next; at < extent_end(&whole); at = next) {
        struct region *region = touched_region(operation, at);
        struct extent pieces[EXTENT_CLIP_PIECES];

        next = next_boundary(operation, at);
        for (unsigned i = extent_clip(&whole, at, next, pieces); i--;) {
            access.extent = pieces[i];

            struct placed_access *placed =
                add_access(model, operation, region ? region : model->regions.unknown, &access);
            placed->access.parameter = parameter_into(model, placed);
            placed->may_be_atomic = may_be_atomic(placed, inferred);
        }
    }
}

void add_measured_accesses(struct model *model, struct operation *operation, const struct footprint *inferred)
{
    for (uint32_t i = 0; i < operation->measurement->range_count; i++)
        add_pieces(model, operation, measured_access(&operation->measurement->ranges[i]), inferred);
}

/* No measurement sees such a copy, and those from format 2 do not say so. */
static bool may_use_tensor_map(const struct footprint *footprint)
{
    for (unsigned i = 0; footprint && footprint->flags & FOOTPRINT_BULK_COPIES && i < footprint->count; i++)
        if (footprint->accesses[i].is_bound)
            return true;
    return footprint && footprint->flags & FOOTPRINT_DEVICE_MAP;
}

bool measurement_tells_all(const struct trace_measurement *measurement, const struct footprint *footprint)
{
    return measurement_is_complete(measurement) && !may_use_tensor_map(footprint);
}
