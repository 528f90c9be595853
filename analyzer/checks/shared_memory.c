/* Sums up work on memory that is shared through IPC. Only the job can judge it: see job/process_races.c. */
#include "analyzer/checks/check.h"
#include "analyzer/checks/shared_order.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/memory/overlap.h"
#include "analyzer/model/order/transfers.h"

enum {
    LARGEST_FLAG = 8
};

struct sharing {
    struct model *model;
    struct process_summary *summary;
    GHashTable *memory;         /* the hash of its handle, by a region's serial */
    struct shared_order *order; /* NULL until the process has to do with IPC */
};

static void *start(struct checker *checker)
{
    struct sharing sharing = {checker->model, checker->summary, .memory = g_hash_table_new(NULL, NULL)};

    return g_memdup2(&sharing, sizeof sharing);
}

static uint64_t hash_of_memory(const struct sharing *sharing, const struct region *region)
{
    return (uint64_t)g_hash_table_lookup(sharing->memory, (void *)region->serial);
}

/* With `only` NULL, those in all shared memory. */
static void add_accesses(struct sharing *sharing, const struct operation *operation,
                         const struct region *only)
{
    for (unsigned i = 0; i < operation->access_count; i++) {
        const struct placed_access *placed = &operation->accesses[i];
        struct shared_access shared = {hash_of_memory(sharing, placed->region), .access = placed->access};

        if (!shared.memory || (only && placed->region != only) ||
            placed->access.extent.start < placed->region->start || may_be_leftover(sharing->model, placed))
            continue;

        int index = shared_order_add(sharing->order, operation);
        if (index < 0) {
            sharing->summary->unchecked_shared_operations++;
            return;
        }
        shared.operation = index;
        shared.access.extent.start -= placed->region->start;
        shared.access.mode = is_atomic_or_may_be(placed) ? ACCESS_ATOMIC : placed->access.mode;
        g_array_append_val(sharing->summary->shared_work->accesses, shared);
    }
}

/* Registered memory may be a mapping that several processes have. */
static bool is_visible_to_others(const struct sharing *sharing, const struct region *region)
{
    return region->kind == TRACE_MEMORY_REGISTERED || hash_of_memory(sharing, region);
}

/* With `only` NULL, any memory that others may see. */
static bool reaches(const struct sharing *sharing, const struct operation *operation,
                    const struct region *only)
{
    for (unsigned i = 0; !is_allocator_operation(operation) && i < operation->touch_count; i++)
        if (only ? operation->touches[i].region == only
                 : is_visible_to_others(sharing, operation->touches[i].region))
            return true;
    return false;
}

/* A kernel that keeps its own order with other processes, through flags in the memory that they share. */
static bool uses_flags(const struct sharing *sharing, const struct operation *operation)
{
    if (!(operation->footprint_flags & (FOOTPRINT_POLLS | FOOTPRINT_SIGNALS)))
        return false;
    for (unsigned i = 0; i < operation->access_count; i++)
        if (is_atomic_or_may_be(&operation->accesses[i]) &&
            is_visible_to_others(sharing, operation->accesses[i].region))
            return true;
    return !(operation->footprint_flags & FOOTPRINT_ATTRIBUTED);
}

static bool may_set_flag(const struct sharing *sharing, const struct operation *operation)
{
    for (unsigned i = 0; operation_kind(operation) != TRACE_OP_LAUNCH && i < operation->access_count; i++) {
        const struct placed_access *placed = &operation->accesses[i];

        if (placed->access.mode == ACCESS_WRITE && is_visible_to_others(sharing, placed->region) &&
            placed->interval.end - placed->interval.start <= LARGEST_FLAG)
            return true;
    }
    return false;
}

/* Such a copy has all but arrived when it returns, and programs rely on that. */
static bool is_staged_upload(struct model *model, const struct operation *operation)
{
    return operation_kind(operation) == TRACE_OP_COPY && !operation->replay.tick &&
           !(operation->call.head.flags & TRACE_CALL_ASYNC) &&
           operand_kind(model, &operation->call, TRACE_SOURCE) == TRACE_MEMORY_PAGEABLE;
}

static void signal_after(struct sharing *sharing, const struct operation *operation)
{
    struct clock clock = {0};

    clock_join(&clock, &operation->past->clock);
    clock_advance(&clock, operation->timeline, operation->tick);
    shared_order_signal(sharing->order, &clock);
    clock_clear(&clock);
}

static void note_operation(void *state, const struct step *step, struct operation *operation)
{
    struct sharing *sharing = state;
    bool is_link = step_op(step) == TRACE_OP_LAUNCH && step->call->launch.flags & TRACE_LAUNCH_COLLECTIVE;

    if (!sharing->order || (!is_link && !reaches(sharing, operation, NULL)))
        return;
    if (!is_link) {
        resolve_accesses(sharing->model, operation);
        is_link = uses_flags(sharing, operation);
    }
    if (is_link)
        shared_order_await(sharing->order, operation);
    else
        add_accesses(sharing, operation, NULL);
    if (is_link || may_set_flag(sharing, operation) || is_staged_upload(sharing->model, operation))
        signal_after(sharing, operation);
}

/* Work is often queued on memory before there is a handle to it. */
static void add_earlier_work(struct sharing *sharing, const struct region *region)
{
    struct model *model = sharing->model;

    for (unsigned i = 0; i < model->timelines->len; i++) {
        const struct timeline *timeline = model->timelines->pdata[i];

        for (const GList *at = timeline->pending.head; at; at = at->next) {
            struct operation *operation = at->data;

            if (!reaches(sharing, operation, region) || was_awaited(timeline, operation->tick) ||
                is_staged_upload(model, operation))
                continue;
            resolve_accesses(model, operation);
            add_accesses(sharing, operation, region);
        }
    }
}

static void begin_sharing(struct sharing *sharing, const struct call *call)
{
    if (sharing->order)
        return;
    sharing->summary->shared_work = shared_work_new();
    sharing->order = shared_order_new(sharing->model, sharing->summary->shared_work, call->head.time);
}

static void note_handle(void *state, const struct step *step)
{
    struct sharing *sharing = state;
    const struct call *call = step->call;
    bool is_export = step_op(step) == TRACE_OP_MEMORY_EXPORT;
    bool is_import = step_op(step) == TRACE_OP_ALLOCATE && call->memory.kind == TRACE_MEMORY_FOREIGN;

    if (step_op(step) == TRACE_OP_EVENT_CREATE || step_op(step) == TRACE_OP_EVENT_EXPORT) {
        if (call->handles.object || call->handles.flags & CU_EVENT_INTERPROCESS)
            begin_sharing(sharing, call);
        if (sharing->order)
            shared_order_name_event(sharing->order, call);
    } else if ((is_export || is_import) && call->memory.owner) {
        const struct region *region = regions_at(&sharing->model->regions, call->memory.address);

        begin_sharing(sharing, call);
        if (region_is_alive(region) &&
            g_hash_table_insert(sharing->memory, (void *)region->serial, (void *)call->memory.owner) &&
            is_export)
            add_earlier_work(sharing, region);
    }
}

static void note_call(void *state, const struct step *step)
{
    struct sharing *sharing = state;

    if (sharing->order)
        shared_order_begin_call(sharing->order, step->call);
}

static void note_effect(void *state, const struct step *step)
{
    struct sharing *sharing = state;

    if (!call_succeeded(step->call) || step_has(step, TRACE_CALL_CAPTURED))
        return;
    if (step_op(step) == TRACE_OP_EVENT_EXPORT)
        note_handle(sharing, step);
    else if (sharing->order)
        shared_order_end_call(sharing->order, step);
}

static void note_completion(void *state, const struct call *wait, const struct clock *clock G_GNUC_UNUSED)
{
    struct sharing *sharing = state;

    if (sharing->order)
        shared_order_end_wait(sharing->order, wait);
}

static void note_usual_completion(void *state, const struct call *wait G_GNUC_UNUSED,
                                  const struct clock *clock)
{
    struct sharing *sharing = state;

    if (sharing->order)
        shared_order_signal(sharing->order, clock);
}

static void note_retirement(void *state, const struct operation *operation)
{
    struct sharing *sharing = state;

    if (sharing->order)
        shared_order_retire(sharing->order, operation);
}

static void note_progress(void *state)
{
    struct sharing *sharing = state;

    if (sharing->order)
        shared_order_progress(sharing->order);
}

static void finish(void *state)
{
    struct sharing *sharing = state;

    g_clear_pointer(&sharing->order, shared_order_free);
    g_hash_table_unref(sharing->memory);
    g_free(sharing);
}

const struct check shared_memory_check = {
    start,
    {.call = note_call,
     .entered = note_effect,
     .made = note_handle,
     .operation = note_operation,
     .completion = note_completion,
     .usual_completion = note_usual_completion,
     .retirement = note_retirement,
     .progress = note_progress},
    .finish = finish,
};
