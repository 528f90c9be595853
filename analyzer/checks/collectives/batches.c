#include "analyzer/checks/collectives/batches.h"

#include "analyzer/model/order/progress.h"

enum {
    FIRST_SWEEP = 32,
    MOST_BATCHES = 8192 /* several times what a GPU's queues hold */
};

static void clear_batch(void *data)
{
    struct batch *batch = data;

    g_array_unref(batch->calls);
    g_clear_pointer(&batch->past, past_unref);
}

static void release_batch(void *batch)
{
    g_rc_box_release_full(batch, clear_batch);
}

GPtrArray *batch_list_new(void)
{
    return g_ptr_array_new_with_free_func(release_batch);
}

void batches_init(struct batches *batches)
{
    *batches = (struct batches){batch_list_new(), table_new(NULL), FIRST_SWEEP};
}

void batches_clear(struct batches *batches)
{
    table_clear(&batches->by_serial);
    g_ptr_array_unref(batches->list);
}

bool batch_has_finished(const struct batch *batch, bool by_markers)
{
    if (batch->stage != BATCH_LAUNCHED)
        return batch->stage == BATCH_OVER;
    return by_markers ? has_finished(batch->last.timeline, batch->last.tick)
                      : was_awaited(batch->last.timeline, batch->last.tick);
}

static void note_finished(const struct batch *batch)
{
    for (unsigned i = 0; batch->stage == BATCH_LAUNCHED && i < batch->calls->len; i++) {
        const struct batch_call *each = &g_array_index(batch->calls, struct batch_call, i);

        each->log->finished = MAX(each->log->finished, each->call.sequence);
    }
}

static void unlist(struct batches *batches, const struct batch *batch)
{
    if (table_get(&batches->by_serial, batch->serial) == batch)
        table_set(&batches->by_serial, batch->serial, NULL);
}

/* The newest stays, since more of its kernels may follow. */
void batches_sweep(struct batches *batches, bool by_markers)
{
    g_autoptr(GPtrArray) old = batches->list;

    batches->list = batch_list_new();
    for (unsigned i = 0; i < old->len; i++) {
        struct batch *batch = old->pdata[i];
        bool is_finished = batch_has_finished(batch, by_markers);

        if (is_finished)
            note_finished(batch);
        if (is_finished && i + 1 < old->len)
            unlist(batches, batch);
        else
            g_ptr_array_add(batches->list, g_rc_box_acquire(batch));
    }
}

/* A program that never waits leaves everything open. Where it is stuck is then among the first or the last.
 */
static void make_room(struct batches *batches)
{
    batches_sweep(batches, false);
    if (batches->list->len > MOST_BATCHES / 2)
        batches_sweep(batches, true);
    if (batches->list->len > MOST_BATCHES / 2) {
        unsigned first = MOST_BATCHES / 4, count = batches->list->len - MOST_BATCHES / 2;

        for (unsigned i = first; i < first + count; i++)
            unlist(batches, batches->list->pdata[i]);
        g_ptr_array_remove_range(batches->list, first, count);
    }
    batches->sweep_at = MAX(FIRST_SWEEP, 2 * batches->list->len);
}

struct batch *batches_open(struct batches *batches, uint32_t serial, uint32_t thread, GPtrArray *holder)
{
    struct batch *batch = g_rc_box_new0(struct batch);

    if (batches->list->len >= batches->sweep_at)
        make_room(batches);
    batch->serial = serial;
    batch->thread = thread;
    batch->calls = g_array_new(false, false, sizeof(struct batch_call));
    g_ptr_array_add(batches->list, batch);
    g_ptr_array_add(holder, g_rc_box_acquire(batch));
    table_set(&batches->by_serial, serial, batch);
    return batch;
}

void batch_add_kernel(struct batch *batch, const struct operation *kernel)
{
    batch->last = (struct clock_entry){kernel->timeline, kernel->tick};
    if (!batch->past) {
        batch->first = batch->last;
        batch->context = kernel->stream.context->number;
        batch->past = past_ref(kernel->past);
    }
    batch->stage = BATCH_LAUNCHED;
}
