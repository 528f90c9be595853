#include "analyzer/model/order/transfers.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/objects/timelines.h"
#include "analyzer/model/order/copy_batches.h"
#include "analyzer/model/order/pending.h"

enum promise {
    NOTHING,
    USUALLY_DONE,
    EARLIER_WORK_DONE, /* the source is staged, but the target may not be written yet */
    DONE_ALONE,        /* done, but the stream's earlier work only usually */
    DONE,
};

enum trace_memory_kind operand_kind(struct model *model, const struct call *call, enum trace_operand operand)
{
    if (call->copy.stated[operand] == TRACE_SIDE_ARRAY || call->copy.stated[operand] == TRACE_SIDE_SYMBOL)
        return TRACE_MEMORY_DEVICE;
    if (call->copy.found[operand] != TRACE_MEMORY_UNKNOWN)
        return call->copy.found[operand];

    const struct region *region = regions_at(&model->regions, call->copy.address[operand]);
    if (!region_is_alive(region))
        return call->copy.stated[operand] == TRACE_SIDE_DEVICE ? TRACE_MEMORY_DEVICE : TRACE_MEMORY_PAGEABLE;
    if (region_is_on_host(region))
        return TRACE_MEMORY_PINNED;
    return region->kind == TRACE_MEMORY_MANAGED ? TRACE_MEMORY_MANAGED : TRACE_MEMORY_DEVICE;
}

static enum promise memset_promise(enum trace_memory_kind target, bool async)
{
    if (async || target == TRACE_MEMORY_DEVICE)
        return NOTHING;
    return target == TRACE_MEMORY_MANAGED ? USUALLY_DONE : DONE;
}

static enum promise copy_promise(enum trace_memory_kind target, enum trace_memory_kind source, bool async)
{
    if (is_host(target) && is_host(source))
        return async ? DONE_ALONE : DONE;
    if (async)
        return target == TRACE_MEMORY_PAGEABLE ? USUALLY_DONE : NOTHING;
    if (target == TRACE_MEMORY_MANAGED || source == TRACE_MEMORY_MANAGED)
        return USUALLY_DONE;
    if (source == TRACE_MEMORY_PAGEABLE)
        return EARLIER_WORK_DONE;
    return is_host(target) || is_host(source) ? DONE : NOTHING;
}

static const struct region *region_of(struct model *model, const struct call *call,
                                      enum trace_operand operand)
{
    const struct region *region = regions_at(&model->regions, call->copy.address[operand]);

    return operand <= last_operand(call) && region_is_alive(region) ? region : NULL;
}

/* An allocation that the recorder had to forget took its flags along. */
static bool syncs_memops(struct model *model, const struct call *call, enum trace_operand operand)
{
    const struct region *region = region_of(model, call, operand);

    return region ? region->sync_memops
                  : call->copy.found[operand] > TRACE_MEMORY_PAGEABLE &&
                        trace_facts(model->trace)->header.forgotten_objects;
}

static bool is_forced_synchronous(struct model *model, const struct step *step)
{
    const struct context *root = root_of(step->stream->lifetime.context);

    return step->stream->lifetime.context->sync_memops || root->sync_memops ||
           (root->is_primary && model->sync_memops_devices & device_bit(root->device)) ||
           syncs_memops(model, step->call, TRACE_TARGET) || syncs_memops(model, step->call, TRACE_SOURCE);
}

static enum promise promise_of(struct model *model, const struct step *step)
{
    enum trace_memory_kind target = operand_kind(model, step->call, TRACE_TARGET);
    bool async = step_has(step, TRACE_CALL_ASYNC);

    if (!async && is_forced_synchronous(model, step))
        return DONE;
    if (step_op(step) == TRACE_OP_MEMSET)
        return memset_promise(target, async);
    return copy_promise(target, operand_kind(model, step->call, TRACE_SOURCE), async);
}

/* A synchronous peer copy comes between all earlier and all later work of the devices involved. */
static void queue_serialized(struct model *model, const struct step *step)
{
    const struct region *target = region_of(model, step->call, TRACE_TARGET);
    const struct region *source = region_of(model, step->call, TRACE_SOURCE);
    struct context *contexts[] = {step->stream->lifetime.context, target ? target->lifetime.context : NULL,
                                  source ? source->lifetime.context : NULL};

    for (size_t i = 0; i < G_N_ELEMENTS(contexts); i++)
        if (contexts[i])
            stream_wait_for(step->stream, &contexts[i]->all);
    stream_queue(model, step);
    for (size_t i = 0; i < G_N_ELEMENTS(contexts); i++)
        if (contexts[i])
            context_wait_for(contexts[i], &step->stream->clock);
}

/* On a timeline of its own, so that it can complete without the stream's earlier work. */
static void copy_at_once(struct model *model, const struct step *step, struct wait *wait)
{
    struct timeline *timeline = open_timeline(model);

    stream_catch_up(step->stream);
    clock_join(&wait->usual, &step->stream->clock);
    clock_advance(&wait->guaranteed, timeline,
                  pending_add(model, step, timeline, &step->stream->clock)->tick);
    stream_publish(step->stream);
    close_timeline(model, timeline);
}

void order_transfer(struct model *model, const struct step *step, struct wait *wait)
{
    const struct trace_copy *copy = &step->call->copy;
    struct stream *stream = step->stream;

    if (is_batch_member(step->call))
        queue_batch_member(model, step, wait);
    if (!copy->width)
        return;
    model->gaps.array_copies +=
        copy->stated[TRACE_TARGET] == TRACE_SIDE_ARRAY || copy->stated[TRACE_SOURCE] == TRACE_SIDE_ARRAY;

    enum promise promise = promise_of(model, step);
    if (is_batch_member(step->call)) {
        if (promise != NOTHING)
            wait_for_clock(&wait->usual, &stream->clock);
        return;
    }
    if (promise == EARLIER_WORK_DONE) {
        stream_catch_up(stream);
        wait_for_clock(&wait->guaranteed, &stream->clock);
    }
    if (promise == DONE_ALONE) {
        copy_at_once(model, step, wait);
        return;
    }
    if (copy->flags & TRACE_COPY_PEER && !step_has(step, TRACE_CALL_ASYNC))
        queue_serialized(model, step);
    else
        stream_queue(model, step);
    if (promise == DONE || promise == USUALLY_DONE)
        wait_for_clock(promise == DONE ? &wait->guaranteed : &wait->usual, &stream->clock);
}
