#include "analyzer/model/order/pending.h"

#include "analyzer/model/memory/access_history.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/memory/conflicts.h"
#include "analyzer/model/memory/measured.h"
#include "analyzer/model/memory/tensor_uses.h"
#include "analyzer/model/objects/timelines.h"
#include "analyzer/model/order/flag_writes.h"
#include "analyzer/model/order/host_functions.h"

#include <string.h>

static size_t operation_size(unsigned touch_count, unsigned tensor_count, const struct call *call)
{
    return sizeof(struct operation) + touch_count * sizeof(struct touch) +
           tensor_count * sizeof(struct tensor *) + call->tail_size;
}

static void retire_oldest(struct model *model, struct timeline *timeline)
{
    struct operation *operation = g_queue_pop_head_link(&timeline->pending)->data;

    if (model->observer.retirement)
        model->observer.retirement(model->observer.data, operation);
    for (unsigned i = 0; i < operation->touch_count; i++)
        users_remove(operation, &operation->touches[i]);
    for (unsigned i = 0; i < operation->access_count; i++)
        unplace_access(&operation->accesses[i]);
    for (unsigned i = 0; i < operation->touch_count; i++)
        region_unref(operation->touches[i].region);
    for (unsigned i = 0; i < operation->tensor_count; i++)
        tensor_unref(operation->tensors[i]);
    release_accesses(model, operation);

    size_t size = operation_size(operation->touch_count, operation->tensor_count, &operation->call);
    model->pending_bytes -= size + operation->past_bytes;
    past_unref(operation->past);
    freelist_give(&model->freelist, operation, size);
}

void pending_complete(struct model *model, const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);
        struct timeline *timeline = entry->timeline;

        if (entry->tick <= timeline->done)
            continue;
        timeline->done = entry->tick;
        while (timeline->pending.head &&
               ((struct operation *)timeline->pending.head->data)->tick <= timeline->done)
            retire_oldest(model, timeline);
        if (timeline->functions.head)
            retire_host_functions(model, timeline);
        recycle_timeline(model, timeline);
    }
    clock_settle(clock);
}

void note_unpromised_wait(const struct clock *clock, struct site site, bool by_function)
{
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);

        if (entry->tick > entry->timeline->waited.tick) {
            entry->timeline->waited = (struct moment){site, entry->tick};
            entry->timeline->waited_by_function = by_function;
        }
    }
}

void pending_clear(struct model *model)
{
    for (unsigned i = 0; i < model->timelines->len; i++)
        for (struct timeline *timeline = model->timelines->pdata[i]; timeline->pending.head;)
            retire_oldest(model, timeline);
}

/* Takes the same share from each of the longer timelines, so that one pass makes room for many operations. */
static void forget_oldest(struct model *model)
{
    size_t operations = 0, busy = 0;

    for (unsigned i = 0; i < model->timelines->len; i++) {
        const struct timeline *timeline = model->timelines->pdata[i];

        operations += timeline->pending.length;
        busy += timeline->pending.length > 0;
    }
    for (unsigned i = 0; i < model->timelines->len; i++) {
        struct timeline *timeline = model->timelines->pdata[i];
        bool is_long = timeline->pending.length * busy >= operations / 2;

        for (unsigned left = is_long ? (timeline->pending.length + 3) / 4 : 0; left; left--) {
            tick oldest = ((struct operation *)timeline->pending.head->data)->tick;

            /* A conflict with such work would be only a note. */
            if (was_awaited(timeline, oldest))
                timeline->done = oldest;
            else
                timeline->forgotten = oldest;
            retire_oldest(model, timeline);
        }
    }
}

/* Counts its work as done, which can hide a race but never invent one. */
static void forget_timeline(struct model *model, struct timeline *timeline)
{
    model->gaps.forgotten_conflicts += timeline->forgotten > timeline->done;
    while (timeline->pending.head)
        retire_oldest(model, timeline);
    timeline->done = timeline->last;
    recycle_timeline(model, timeline);
}

static void list_touched_regions(struct model *model, const struct step *step, GPtrArray *regions)
{
    regions->len = 0;
    list_regions(model, step->call, regions);
    if (step_op(step) != TRACE_OP_LAUNCH || is_described(call_library(step->call)))
        return;
    if (step_has(step, TRACE_CALL_REPEAT))
        model->gaps.repeated_launches++;
    else
        model->gaps.indirect_launches += !step->measurement;
    if (step->measurement) {
        list_measured_regions(model, step->measurement, regions);
        model->gaps.measured_launches++;
        model->gaps.partly_measured_launches += !measurement_is_complete(step->measurement);
    }
}

/* Field by field: an initializer would clear the whole first, and that shows in the profile. */
static struct operation *new_operation(struct model *model, const struct step *step)
{
    const struct call *call = step->call;
    GPtrArray *regions = model->scratch_pointers, *tensors = model->scratch_tensors;

    list_touched_regions(model, step, regions);
    list_tensors(model, step, tensors);

    size_t size = operation_size(regions->len, tensors->len, call);
    struct operation *operation = freelist_take(&model->freelist, size);
    model->pending_bytes += size;
    operation->link = (GList){.data = operation};
    operation->stream = step->stream->label;
    operation->site = step->site;
    operation->call = *call;
    operation->call.record = NULL;
    operation->tensor_count = tensors->len;
    operation->tensors = (struct tensor **)&operation->touches[regions->len];
    for (unsigned i = 0; i < tensors->len; i++)
        operation->tensors[i] = tensor_ref(tensors->pdata[i]);
    operation->call.tail = (unsigned char *)&operation->tensors[tensors->len];
    if (call->tail_size)
        memcpy(&operation->tensors[tensors->len], call->tail, call->tail_size);
    operation->library = call_library(&operation->call);
    if (operation->library && operation->library->thread && !step->replay.tick) {
        operation->site.thread = operation->library->thread;
        operation->site.names.thread = 0;
    }
    operation->replay = step->replay;
    operation->measurement = step->measurement;
    operation->resolved = operation->code_is_unread = false;
    operation->footprint_flags = operation->access_count = operation->access_room = 0;
    operation->accesses = NULL;
    operation->touch_count = regions->len;
    for (unsigned i = 0; i < regions->len; i++)
        operation->touches[i] = (struct touch){.region = region_ref(regions->pdata[i])};
    return operation;
}

static void set_past(struct model *model, struct operation *operation, struct clock *clock,
                     const struct timeline *timeline)
{
    struct past *past = operation->past = clock_past(clock, timeline);
    bool is_new = past->references == 2; /* the other is the clock's */

    operation->past_bytes = is_new ? sizeof *past + past->clock.own.count * sizeof *past->entries : 0;
    model->pending_bytes += operation->past_bytes;
}

/* If each operation comes after the one before it, no two run at once. */
static void note_coverage(struct model *model, const struct operation *operation, const struct clock *clock)
{
    struct operation_mark last = model->last_operation;

    model->gaps.has_concurrent_work |= last.timeline && last.timeline != operation->timeline &&
                                       last.tick > clock_knows(clock, last.timeline);
    model->gaps.uses_host_memory |= reaches_host(operation);
    model->gaps.uses_pools |= is_allocator_operation(operation);
    model->gaps.described_launches += is_described(operation->library);
    model->last_operation = mark_of(operation);
}

struct operation *pending_add(struct model *model, const struct step *step, struct timeline *timeline,
                              struct clock *clock)
{
    GArray *conflicts = model->scratch_conflicts;

    if (model->pending_bytes > MOST_PENDING_BYTES)
        forget_oldest(model);
    while (model->abandoned_timelines.length > MOST_ABANDONED_TIMELINES)
        forget_timeline(model, model->abandoned_timelines.head->data);

    struct operation *operation = new_operation(model, step);
    set_past(model, operation, clock, timeline);
    operation->gated = model->open_gates && clock_holds_gate(clock);
    operation->tick = timeline->last = ++model->now;
    operation->timeline = timeline;
    g_queue_push_tail_link(&timeline->pending, &operation->link);

    note_tensor_uses(operation);
    note_coverage(model, operation, clock);
    if (conflicts->len)
        g_array_set_size(conflicts, 0);
    for (unsigned i = 0; i < operation->touch_count; i++)
        users_add(model, operation, &operation->touches[i], clock);
    clock_advance(clock, timeline, operation->tick);

    note_flag_writes(model, operation, conflicts);
    if (model->observer.operation)
        model->observer.operation(model->observer.data, step, operation);
    if (conflicts->len && model->observer.conflicts)
        model->observer.conflicts(model->observer.data, (const struct conflict *)conflicts->data,
                                  conflicts->len);
    return operation;
}
