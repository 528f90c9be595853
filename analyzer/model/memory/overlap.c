#include "analyzer/model/memory/overlap.h"

#include "analyzer/model/memory/accesses.h"

/* Larger arguments hold tables and spare fields, which callers fill only in part. */
enum {
    LARGEST_PLAIN_STRUCTURE = 64
};

/* A kernel may have given the node other arguments, or disabled it. */
static bool may_be_outdated(const struct placed_access *placed)
{
    const struct operation *operation = placed->operation;

    return operation_kind(operation) == TRACE_OP_LAUNCH &&
           operation->call.launch.flags & TRACE_LAUNCH_UPDATABLE && !operation->measurement;
}

bool may_be_leftover(const struct model *model, const struct placed_access *placed)
{
    const struct kernel *kernel = trace_kernel(model->trace, placed->operation->site.kernel);
    unsigned parameter = placed->access.parameter;

    if (may_be_outdated(placed))
        return true;
    /* A direction from the code means that the code can use this very pointer. */
    if (placed->access.certainty != POSSIBLE || placed->operand ||
        (placed->access.evidence == EVIDENCE_INFERRED && placed->access.mode != ACCESS_UNKNOWN))
        return false;
    return !kernel || parameter >= kernel->definition->parameter_count ||
           kernel->definition->parameters[parameter].size > LARGEST_PLAIN_STRUCTURE;
}

const struct placed_access *access_to(struct model *model, struct operation *operation,
                                      const struct region *region)
{
    const struct placed_access *best = NULL;

    resolve_accesses(model, operation);
    for (unsigned i = 0; i < operation->access_count; i++) {
        const struct placed_access *placed = &operation->accesses[i];

        if (placed->region == region && !placed->is_implied && placed->access.mode != ACCESS_UNKNOWN &&
            !may_be_leftover(model, placed) && (!best || placed->access.certainty > best->access.certainty))
            best = placed;
    }
    return best;
}
/* One kernel on one base pointer with other scalars is how a buffer is split among streams. */
static bool are_slices(struct model *model, const struct operation *a, const struct operation *b)
{
    if (!a->site.kernel || a->site.kernel != b->site.kernel || a->call.tail_size != b->call.tail_size)
        return false;
    for (size_t at = 0; at + sizeof(uint64_t) <= a->call.tail_size; at += sizeof(uint64_t)) {
        uint64_t first, second;

        memcpy(&first, a->call.tail + at, sizeof first);
        memcpy(&second, b->call.tail + at, sizeof second);
        if (first != second && !regions_at(&model->regions, first))
            return true;
    }
    return false;
}

/* Whether a neighbour on another stream is such a launch, on the same pointer. */
static bool is_slice(struct model *model, const struct placed_access *placed)
{
    uint64_t start = placed->interval.start, end = placed->interval.end;

    if (placed->access.certainty == CERTAIN)
        return false;
    for (struct interval *at = intervals_first(placed->region->accesses, start, end); at;
         at = intervals_next(at, start, end)) {
        const struct placed_access *other = (const struct placed_access *)at;

        if (other->operation->timeline != placed->operation->timeline &&
            other->access.parameter == placed->access.parameter &&
            are_slices(model, placed->operation, other->operation))
            return true;
    }
    return false;
}

static bool is_measured(const struct placed_access *placed)
{
    return placed->operation->measurement && !placed->operand && placed->access.evidence == EVIDENCE_EXACT;
}

/* The device runtime hands out its heap and its printf buffer under locks that no measurement shows. */
static bool may_be_runtime_memory(const struct placed_access *placed)
{
    return placed->operation->code_is_unread || placed->operation->footprint_flags & FOOTPRINT_CALLS;
}

static bool is_unsure_of_unknown_memory(const struct placed_access *a, const struct placed_access *b)
{
    if (a->region->kind != TRACE_MEMORY_UNKNOWN || (!is_measured(a) && !is_measured(b)))
        return false;
    if (MIN(a->access.evidence, b->access.evidence) < EVIDENCE_EXACT)
        return true;
    return is_measured(a) && is_measured(b) && (may_be_runtime_memory(a) || may_be_runtime_memory(b));
}

static bool may_be_forgotten(const struct model *model, const struct region *region)
{
    return region->kind == TRACE_MEMORY_UNKNOWN && trace_facts(model->trace)->header.forgotten_objects;
}

/* Whether `certain` has every byte of something that `somewhere` is known to lie in. */
static bool encloses(const struct placed_access *certain, const struct placed_access *somewhere)
{
    const struct extent *bytes = &certain->access.extent;
    bool is_in_tensor = somewhere->tensor && somewhere->interval.end <= somewhere->tensor->interval.end;
    struct extent whole = is_in_tensor ? tensor_bytes(somewhere->tensor) : region_bytes(somewhere->region);

    if (certain->access.certainty != CERTAIN || somewhere->access.certainty != SOMEWHERE)
        return false;
    return (somewhere->access.is_bound && extent_covers(bytes, &somewhere->access.extent)) ||
           (somewhere->region->kind != TRACE_MEMORY_UNKNOWN && extent_covers(bytes, &whole));
}

static bool is_proven(const struct placed_access *a, const struct placed_access *b)
{
    return (a->access.certainty == CERTAIN && b->access.certainty == CERTAIN) || encloses(a, b) ||
           encloses(b, a);
}

/* Launches that share a tensor map or an operand mostly use different parts of it. */
static bool bound_suggests_overlap(const struct placed_access *bound, const struct placed_access *other)
{
    const struct extent first = extent_linear(bound->access.extent.start, 1);
    uint64_t shared;

    if (bound->is_implied || bound->operand)
        return false;
    if (bound->operation->footprint_flags & FOOTPRINT_BULK_COPIES)
        return other->access.certainty == CERTAIN &&
               extent_covers(&other->access.extent, &bound->access.extent);
    return other->access.certainty == CERTAIN ? extents_overlap(&other->access.extent, &first, &shared)
                                              : other->access.extent.start == first.start;
}

static bool is_vague(struct model *model, const struct placed_access *placed,
                     const struct placed_access *other)
{
    return (placed->access.is_bound && !bound_suggests_overlap(placed, other)) ||
           may_be_leftover(model, placed) || is_slice(model, placed);
}

enum overlap overlap_of(struct model *model, const struct conflict *conflict)
{
    const struct placed_access *a = conflict->earlier, *b = conflict->later;
    enum access_mode first = a->access.mode, second = b->access.mode;
    bool has_write = first == ACCESS_WRITE || second == ACCESS_WRITE;

    if (first == second && (first == ACCESS_READ || first == ACCESS_ATOMIC))
        return OVERLAP_HARMLESS;
    if (is_unsure_of_unknown_memory(a, b) || may_be_forgotten(model, a->region))
        return OVERLAP_UNKNOWN_MEMORY;
    if (modes_conflict(first, second) && is_proven(a, b) && !may_be_outdated(a) && !may_be_outdated(b))
        return OVERLAP_PROVEN;
    /* An unproven atomic access may be a volatile load, which is only a read. */
    return !has_write || is_vague(model, b, a) || is_vague(model, a, b) ? OVERLAP_UNKNOWN : OVERLAP_LIKELY;
}
