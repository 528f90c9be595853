#include "analyzer/checks/handover.h"

#include "analyzer/checks/host_flags.h"
#include "analyzer/model/memory/accesses.h"

/* A kernel that waits this near before an operation, on its stream, is taken to wait on its behalf. */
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
        const struct operation *writer = sides[!i]->operation;

        if (polls_here(sides[i]) && !is_allocator_operation(writer))
            note_signalled(writer);
    }
}

bool is_dropped_kernel(const struct checker *checker, const struct operation *operation)
{
    return operation_kind(operation) == TRACE_OP_LAUNCH && !operation->call.launch.kernel &&
           trace_facts(checker->model->trace)->header.flags & TRACE_FILE_KERNELS_DROPPED;
}

/* Blocks of one kernel often wait for each other; a lone block can only be waiting for someone else. */
static bool waits_for_others(struct checker *checker, struct operation *operation)
{
    const uint32_t *grid = operation->call.launch.grid;

    if (is_dropped_kernel(checker, operation))
        return true;
    if (operation_kind(operation) != TRACE_OP_LAUNCH ||
        (!(grid[0] == 1 && grid[1] == 1 && grid[2] == 1) && !reaches_host(operation)))
        return false;
    return code_flags_of(checker->model, operation) & FOOTPRINT_POLLS;
}

static bool has_poller_nearby(struct checker *checker, const struct operation *operation)
{
    const GList *at = &operation->link;

    for (unsigned i = 0; at && i < NEIGHBOURS; i++, at = at->prev)
        if (waits_for_others(checker, at->data))
            return true;
    return false;
}

/* The search goes on from where it last stopped, so that each operation is looked at once. */
static const struct moment *poller_until(struct checker *checker, struct timeline *timeline, tick until)
{
    struct timeline_flags *flags = &timeline->flags;
    bool is_gone = flags->searched <= MAX(timeline->done, timeline->forgotten);

    for (const GList *at = is_gone ? timeline->pending.head : flags->last_searched->next;
         at && was_awaited(timeline, flags->poller.tick) && flags->searched < until; at = at->next) {
        struct operation *operation = at->data;

        if (waits_for_others(checker, operation))
            flags->poller = (struct moment){operation->site, operation->tick};
        flags->searched = operation->tick;
        flags->last_searched = at;
    }
    return flags->poller.tick <= until && !was_awaited(timeline, flags->poller.tick) ? &flags->poller : NULL;
}

/* Only a timeline's oldest is known, so that one stands for any that may follow it. */
static struct poller poller_between(struct checker *checker, struct clock_entry until,
                                    const struct operation *other)
{
    tick shared =
        until.timeline == other->timeline ? other->tick : clock_knows(&other->past->clock, until.timeline);
    const struct moment *found =
        until.tick > shared ? poller_until(checker, until.timeline, until.tick) : NULL;

    return found ? (struct poller){until.timeline, *found} : (struct poller){0};
}

struct poller poller_before(struct checker *checker, const struct operation *held,
                            const struct operation *other)
{
    const struct clock *past = &held->past->clock;
    struct poller poller = poller_between(checker, (struct clock_entry){held->timeline, held->tick}, other);

    for (unsigned i = 0; !poller.timeline && i < clock_width(past); i++)
        poller = poller_between(checker, *clock_entry_at(past, i), other);
    return poller;
}

bool may_be_handed_over(struct checker *checker, const struct conflict *conflict)
{
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;

    if (is_atomic_or_may_be(conflict->earlier) && is_atomic_or_may_be(conflict->later))
        return true;
    return earlier->gated || later->gated || later->tick <= later->timeline->signalled ||
           was_announced(checker, mark_of(earlier)) || has_poller_nearby(checker, earlier) ||
           has_poller_nearby(checker, later);
}

bool spans_unmodelled_call(const struct checker *checker, const struct operation *earlier)
{
    const struct model *model = checker->model;

    return model->unmodelled.site.thread &&
           (model->unmodelled.tick >= earlier->tick || model->unmodelled_may_be_pending);
}
