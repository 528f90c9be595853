#include "analyzer/model/pending.h"

#include "analyzer/model/footprint.h"
#include "analyzer/model/measured.h"
#include "analyzer/model/placement.h"
#include "analyzer/model/timelines.h"
#include "analyzer/model/users.h"

#include <string.h>

static void retire_oldest(struct model *model, struct timeline *timeline)
{
    struct operation *operation = g_queue_pop_head_link(&timeline->pending)->data;

    for (unsigned i = 0; i < operation->access_count; i++)
        unplace_access(&operation->accesses[i]);
    for (unsigned i = 0; i < operation->touch_count; i++) {
        users_remove(operation, &operation->touches[i]);
        region_unref(operation->touches[i].region);
    }
    model->pending_bytes -= operation->size;
    g_free(operation->accesses);
    g_free(operation);
}

void pending_complete(struct model *model, const struct clock *clock)
{
    for (unsigned i = 0; i < clock->count; i++) {
        const struct clock_entry *entry = &clock->entries[i];
        struct timeline *timeline = entry->timeline;

        if (entry->tick <= timeline->done)
            continue;
        timeline->done = entry->tick;
        while (timeline->pending.head &&
               ((struct operation *)timeline->pending.head->data)->tick <= timeline->done)
            retire_oldest(model, timeline);
        recycle_timeline(model, timeline);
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
            timeline->forgotten = ((struct operation *)timeline->pending.head->data)->tick;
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

static struct operation *new_operation(struct model *model, const struct step *step)
{
    const struct call *call = step->call;
    GPtrArray *regions = model->scratch_pointers;

    g_ptr_array_set_size(regions, 0);
    list_regions(model, call, regions);
    if (step->measurement) {
        list_measured_regions(model, step->measurement, regions);
        model->gaps.measured_launches++;
        model->gaps.partly_measured_launches += !measurement_is_complete(step->measurement);
    }

    size_t tail_at = sizeof(struct operation) + regions->len * sizeof(struct touch);
    struct operation *operation = g_malloc(tail_at + call->tail_size);
    *operation = (struct operation){.link.data = operation,
                                    .measurement = step->measurement,
                                    .call = *call,
                                    .size = tail_at + call->tail_size,
                                    .touch_count = regions->len};
    operation->call.record = NULL;
    operation->call.tail = (unsigned char *)operation + tail_at;
    if (call->tail_size)
        memcpy((unsigned char *)operation + tail_at, call->tail, call->tail_size);
    for (unsigned i = 0; i < regions->len; i++)
        operation->touches[i] = (struct touch){.region = region_ref(regions->pdata[i])};
    return operation;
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
    operation->site = step->site;
    operation->replay = step->replay;
    operation->gated = model->open_gates && clock_holds_gate(clock);
    operation->tick = timeline->last = ++model->now;
    operation->timeline = timeline;
    operation->stream = step->stream->label;
    g_queue_push_tail_link(&timeline->pending, &operation->link);
    model->pending_bytes += operation->size;

    if (conflicts->len)
        g_array_set_size(conflicts, 0);
    for (unsigned i = 0; i < operation->touch_count; i++)
        users_add(model, operation, &operation->touches[i], clock);
    clock_advance(clock, timeline, operation->tick);

    model->observer.operation(model->observer.data, step, operation);
    if (conflicts->len && model->observer.conflicts)
        model->observer.conflicts(model->observer.data, (const struct conflict *)conflicts->data,
                                  conflicts->len);
    return operation;
}
