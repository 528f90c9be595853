#include "analyzer/checks/handover.h"

#include "analyzer/model/footprint.h"

/* How far from a conflicting operation, on its stream, a kernel that signals or waits is looked for. */
enum {
    NEIGHBOURS = 16
};

static bool is_atomic_or_may_be(const struct placed_access *placed)
{
    return placed->access.mode == ACCESS_ATOMIC || placed->may_be_atomic;
}

static bool polls_here(const struct placed_access *placed)
{
    const struct operation *operation = placed->operation;

    return is_atomic_or_may_be(placed) &&
           (operation->footprint_flags & FOOTPRINT_POLLS ||
            (operation->code_is_unread && placed->access.mode != ACCESS_WRITE));
}

/* Whoever sees the flag may rely on all that its writer's stream did before. */
void note_handover(const struct conflict *conflict)
{
    const struct placed_access *sides[] = {conflict->earlier, conflict->later};

    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        struct operation *writer = sides[!i]->operation;

        if (polls_here(sides[i]) && !is_allocator_operation(writer))
            writer->timeline->signalled = MAX(writer->timeline->signalled, writer->tick);
    }
}

static bool has_flag(struct checker *checker, struct operation *operation, enum footprint_flag flag)
{
    if (operation_kind(operation) != TRACE_OP_LAUNCH || !operation->touch_count)
        return false;
    resolve_accesses(checker->model, operation);
    return operation->footprint_flags & flag;
}

/* The recorder had no room to describe it, so it may signal or wait. */
static bool is_dropped_kernel(const struct checker *checker, const struct operation *operation)
{
    return operation_kind(operation) == TRACE_OP_LAUNCH && !operation->call.launch.kernel &&
           trace_facts(checker->model->trace)->header.flags & TRACE_FILE_KERNELS_DROPPED;
}

static bool reaches_host(const struct operation *operation)
{
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (region_is_on_host(operation->touches[i].region) ||
            operation->touches[i].region->kind == TRACE_MEMORY_MANAGED)
            return true;
    return false;
}

static bool signals_host_after(struct checker *checker, const struct operation *operation)
{
    const GList *at = &operation->link;

    for (unsigned i = 0; at && i < NEIGHBOURS; i++, at = at->next)
        if (is_dropped_kernel(checker, at->data) ||
            (reaches_host(at->data) && has_flag(checker, at->data, FOOTPRINT_SIGNALS)))
            return true;
    return false;
}

/* Blocks of one kernel often wait for each other; a lone block can only be waiting for someone else. */
static bool waits_for_others_before(struct checker *checker, const struct operation *operation)
{
    const GList *at = &operation->link;

    for (unsigned i = 0; at && i < NEIGHBOURS; i++, at = at->prev) {
        struct operation *kernel = at->data;
        const uint32_t *grid = kernel->call.launch.grid;
        bool is_lone_block = grid[0] == 1 && grid[1] == 1 && grid[2] == 1;

        if (is_dropped_kernel(checker, kernel) ||
            ((is_lone_block || reaches_host(kernel)) && has_flag(checker, kernel, FOOTPRINT_POLLS)))
            return true;
    }
    return false;
}

bool may_be_handed_over(struct checker *checker, const struct conflict *conflict)
{
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;

    if (is_atomic_or_may_be(conflict->earlier) && is_atomic_or_may_be(conflict->later))
        return true;
    return earlier->gated || later->gated || earlier->tick <= earlier->timeline->signalled ||
           later->tick <= later->timeline->signalled || signals_host_after(checker, earlier) ||
           waits_for_others_before(checker, earlier) || waits_for_others_before(checker, later);
}

bool spans_unmodelled_call(const struct checker *checker, const struct operation *earlier)
{
    const struct model *model = checker->model;

    return model->unmodelled.site.thread &&
           (model->unmodelled.tick >= earlier->tick || model->unmodelled_may_be_pending);
}
