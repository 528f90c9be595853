#include "analyzer/model/order/copy_batches.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/objects/timelines.h"
#include "analyzer/model/order/pending.h"

enum {
    READS_EARLY = TRACE_COPY_READS_IN_CALL | TRACE_COPY_READS_ANY_TIME
};

/* A thread's last batch. */
struct batch {
    struct clock start;
    struct interval *operands[2]; /* of its members so far, by enum trace_operand */
    GPtrArray *intervals;
    /* Reads that may come at any time share a timeline, for as long as the thread keeps to one stream. */
    struct timeline *early_reads;
    const struct stream *stream; /* only compared */
};

static void free_batch(void *data)
{
    struct batch *batch = data;

    clock_clear(&batch->start);
    g_ptr_array_unref(batch->intervals);
    g_free(batch);
}

void copy_batches_init(struct model *model)
{
    model->batches = g_hash_table_new_full(NULL, NULL, NULL, free_batch);
}

void copy_batches_clear(struct model *model)
{
    g_hash_table_unref(model->batches);
}

static struct batch *batch_of(struct model *model, const struct step *step)
{
    struct batch *batch = g_hash_table_lookup(model->batches, GUINT_TO_POINTER(step->site.thread));

    if (!batch) {
        batch = g_new0(struct batch, 1);
        batch->intervals = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(model->batches, GUINT_TO_POINTER(step->site.thread), batch);
    }
    if (batch->stream == step->stream && step->call->copy.flags & TRACE_COPY_CONTINUES_BATCH)
        return batch;
    if (batch->stream != step->stream && batch->early_reads)
        close_timeline(model, g_steal_pointer(&batch->early_reads));
    batch->stream = step->stream;
    batch->operands[TRACE_TARGET] = batch->operands[TRACE_SOURCE] = NULL;
    g_ptr_array_set_size(batch->intervals, 0);
    stream_catch_up(step->stream);
    clock_copy(&batch->start, &step->stream->clock);
    return batch;
}

/* Returns whether the copy may conflict with an earlier member. */
static bool add_member(struct batch *batch, const struct call *call)
{
    struct interval spans[2] = {0};
    bool may_conflict = false;

    for (enum trace_operand operand = TRACE_TARGET; operand <= TRACE_SOURCE; operand++) {
        struct extent extent;

        if (!copy_extent(call, operand, &extent))
            continue;
        spans[operand] = (struct interval){.start = extent.start, .end = extent_end(&extent)};
        for (enum trace_operand other = TRACE_TARGET; other + operand <= TRACE_SOURCE; other++)
            may_conflict |= intervals_first(batch->operands[other], extent.start, spans[operand].end) != NULL;
    }
    for (enum trace_operand operand = TRACE_TARGET; operand <= TRACE_SOURCE; operand++) {
        if (spans[operand].end) {
            struct interval *span = g_memdup2(&spans[operand], sizeof *span);

            g_ptr_array_add(batch->intervals, span);
            intervals_insert(&batch->operands[operand], span);
        }
    }
    return may_conflict;
}

/* Like an array, the hidden operand has no address, so the rest is an operation on the other alone. */
static struct call without_operand(const struct call *call, enum trace_operand hidden)
{
    struct call half = *call;

    half.copy.stated[hidden] = TRACE_SIDE_ARRAY;
    if (hidden == TRACE_SOURCE)
        half.copy.flags &= ~READS_EARLY;
    return half;
}

bool is_early_read(const struct operation *operation)
{
    return is_batch_member(&operation->call) && operation->call.copy.flags & READS_EARLY;
}

static void read_early(struct model *model, struct batch *batch, struct step step, struct wait *wait)
{
    const struct call read = without_operand(step.call, TRACE_TARGET);
    bool ends_in_call = read.copy.flags & TRACE_COPY_READS_IN_CALL;
    struct clock clock = {0};

    step.call = &read;
    if (!ends_in_call && !batch->early_reads)
        batch->early_reads = open_timeline(model);

    struct timeline *timeline = ends_in_call ? open_timeline(model) : batch->early_reads;
    pending_add(model, &step, timeline, &clock);
    if (ends_in_call) {
        clock_join(&wait->guaranteed, &clock);
        close_timeline(model, timeline);
    } else {
        stream_wait_for(step.stream, &clock);
    }
    clock_clear(&clock);
}

static void queue_beside_other_members(struct model *model, const struct batch *batch,
                                       const struct step *step)
{
    struct timeline *timeline = open_timeline(model);
    struct clock clock = {0};

    clock_copy(&clock, &batch->start);
    pending_add(model, step, timeline, &clock);
    stream_wait_for(step->stream, &clock);
    close_timeline(model, timeline);
    clock_clear(&clock);
}

/* Order among members that share no bytes changes no verdict, so those stay on the stream's timeline. */
void queue_batch_member(struct model *model, const struct step *step, struct wait *wait)
{
    struct batch *batch = batch_of(model, step);
    bool reads_early = step->call->copy.flags & READS_EARLY;
    const struct call rest = reads_early ? without_operand(step->call, TRACE_SOURCE) : *step->call;
    struct step member = *step;

    if (!rest.copy.width)
        return;

    bool may_conflict = add_member(batch, step->call);
    if (reads_early && rest.copy.found[TRACE_SOURCE] != TRACE_MEMORY_PAGEABLE)
        read_early(model, batch, member, wait);
    member.call = &rest;
    if (may_conflict)
        queue_beside_other_members(model, batch, &member);
    else
        stream_queue(model, &member);
}
