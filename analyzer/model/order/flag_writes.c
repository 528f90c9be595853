#include "analyzer/model/order/flag_writes.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/order/ordering.h"

/* One word, which the CPU reads at once. Larger writes are results: CUDA promises no order of their bytes. */
enum {
    LARGEST_FLAG = 8
};

/* What an operation's write says of the work before it. */
enum flag_state {
    NO_FLAG,
    FLAG,
    WATCHED,
    ANNOUNCED,
    RELEASED_POLLER,
};

bool is_dropped_kernel(const struct model *model, const struct operation *operation)
{
    return operation_kind(operation) == TRACE_OP_LAUNCH && !operation->call.launch.kernel &&
           trace_facts(model->trace)->header.flags & TRACE_FILE_KERNELS_DROPPED;
}

bool reaches_host(const struct operation *operation)
{
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (region_is_on_host(operation->touches[i].region) ||
            operation->touches[i].region->kind == TRACE_MEMORY_MANAGED)
            return true;
    return false;
}

static void tell_timeline(struct timeline *timeline, struct moment until, enum flag_state state)
{
    struct timeline_flags *flags = &timeline->flags;

    if (state == FLAG && until.tick > flags->flag.tick)
        flags->flag = until;
    else if (state == WATCHED)
        flags->watched = MAX(flags->watched, until.tick);
    else if (state == ANNOUNCED)
        flags->announced = MAX(flags->announced, until.tick);
    else if (state == RELEASED_POLLER)
        flags->released = MAX(flags->released, until.tick);
}

/* A write is a flag only for the work before it. Its own bytes are taken for a result. */
static void tell(const struct operation *writer, enum flag_state state)
{
    const struct clock *past = &writer->past->clock;
    bool covers_itself = state != FLAG;

    tell_timeline(writer->timeline, (struct moment){writer->site, writer->tick - !covers_itself}, state);
    for (unsigned i = 0; i < clock_width(past); i++) {
        const struct clock_entry *entry = clock_entry_at(past, i);

        tell_timeline(entry->timeline, (struct moment){writer->site, entry->tick}, state);
    }
}

void note_watched(const struct operation *operation)
{
    tell(operation, WATCHED);
}

void note_signalled(const struct operation *operation)
{
    operation->timeline->signalled = MAX(operation->timeline->signalled, operation->tick);
    signal_completion(&operation->past->clock);
}

/* Kernels put their results into managed memory, flags or not. */
static bool can_be_polled(const struct placed_access *placed)
{
    bool is_kernel = operation_kind(placed->operation) == TRACE_OP_LAUNCH;

    return placed->access.mode != ACCESS_READ &&
           (region_is_on_host(placed->region) ||
            (!is_kernel && placed->region->kind == TRACE_MEMORY_MANAGED));
}

static bool is_flag_sized(const struct placed_access *placed)
{
    return can_be_polled(placed) && placed->access.certainty == CERTAIN &&
           placed->interval.end - placed->interval.start <= LARGEST_FLAG;
}

static enum flag_state flag_state_of(struct model *model, struct operation *operation)
{
    if (is_dropped_kernel(model, operation))
        return ANNOUNCED;
    if (is_allocator_operation(operation) || !reaches_host(operation))
        return NO_FLAG;
    resolve_accesses(model, operation);
    if (operation->footprint_flags & FOOTPRINT_SIGNALS)
        return ANNOUNCED;
    for (unsigned i = 0; i < operation->access_count; i++)
        if (is_flag_sized(&operation->accesses[i]))
            return FLAG;
    return NO_FLAG;
}

/* Guards miss what a kernel reaches through a pointer in memory, and the ends of a registered range. */
static bool is_guarded(const struct model *model, const struct operation *operation)
{
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (operation->touches[i].region->kind == TRACE_MEMORY_REGISTERED)
            return false;
    return trace_facts(model->trace)->header.flags & TRACE_FILE_GUARDS &&
           operation_kind(operation) != TRACE_OP_LAUNCH;
}

static void examine(struct model *model, struct operation *operation)
{
    enum flag_state state = flag_state_of(model, operation);

    if (state == NO_FLAG)
        return;
    tell(operation, state);
    if (!is_guarded(model, operation))
        note_watched(operation);
}

static void examine_new_operations(struct model *model)
{
    struct adhoc_state *state = &model->adhoc;
    const GPtrArray *timelines = model->timelines;

    if (state->examined >= state->last_candidate)
        return;
    for (unsigned i = 0; i < timelines->len; i++)
        for (const GList *at = ((const struct timeline *)timelines->pdata[i])->pending.tail;
             at && ((const struct operation *)at->data)->tick > state->examined; at = at->prev)
            examine(model, at->data);
    state->examined = model->now;
}

/* A poller's flag may be a device variable, or behind a pointer in memory. */
static bool may_write_unseen_flag(struct model *model, struct operation *operation)
{
    if (operation_kind(operation) == TRACE_OP_LAUNCH)
        return (code_flags_of(model, operation) & (FOOTPRINT_SIGNALS | FOOTPRINT_ATTRIBUTED)) !=
               FOOTPRINT_ATTRIBUTED;
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (operation->touches[i].region->kind == TRACE_MEMORY_GLOBAL ||
            operation->touches[i].region->kind == TRACE_MEMORY_UNKNOWN)
            return true;
    return false;
}

void look_for_release(struct model *model, const struct operation *first)
{
    for (const GList *at = &first->link; at && !may_release_poller(mark_of(first)); at = at->next)
        if (may_write_unseen_flag(model, at->data))
            tell(at->data, RELEASED_POLLER);
}

static bool polls_here(const struct placed_access *placed)
{
    const struct operation *operation = placed->operation;

    return is_atomic_or_may_be(placed) &&
           (operation->footprint_flags & FOOTPRINT_POLLS ||
            (operation->code_is_unread && placed->access.mode != ACCESS_WRITE));
}

static void note_if_polled(const struct placed_access *reader, const struct placed_access *writer)
{
    if (polls_here(reader) && !reader->access.is_bound && !writer->access.is_bound &&
        !is_allocator_operation(writer->operation))
        note_signalled(writer->operation);
}

void note_flag_writes(struct model *model, struct operation *operation, const GArray *conflicts)
{
    for (unsigned i = 0; i < conflicts->len; i++) {
        const struct conflict *conflict = &g_array_index(conflicts, struct conflict, i);

        note_if_polled(conflict->earlier, conflict->later);
        note_if_polled(conflict->later, conflict->earlier);
    }
    if (model->adhoc.polling_queries)
        look_for_release(model, operation);
    if (!reaches_host(operation) && !is_dropped_kernel(model, operation))
        return;
    model->adhoc.last_candidate = operation->tick;
    /* It may be gone by the time that the query is settled. */
    if (model->adhoc.open_queries)
        examine_new_operations(model);
}

bool was_announced(struct model *model, struct operation_mark mark)
{
    if (mark.tick <= mark.timeline->signalled)
        return true;
    examine_new_operations(model);
    return mark.tick <= mark.timeline->flags.announced;
}

const struct site *flag_after(struct model *model, struct operation_mark mark)
{
    examine_new_operations(model);
    return mark.tick <= mark.timeline->flags.flag.tick ? &mark.timeline->flags.flag.site : NULL;
}

const struct site *watched_flag_after(struct model *model, struct operation_mark mark)
{
    const struct site *writer = flag_after(model, mark);

    return mark.tick <= mark.timeline->flags.watched ? writer : NULL;
}
