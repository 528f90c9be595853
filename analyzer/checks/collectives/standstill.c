#include "analyzer/checks/collectives/standstill.h"

#include "analyzer/base/compare.h"
#include "analyzer/findings/unfinished.h"
#include "trace/progress.h"

enum {
    /* Of the oldest unfinished calls, and of the newest. Leaving others out can only hide a cycle. */
    CALLS_AT_EACH_END = 384
};

struct taking {
    const struct model *model;
    const struct threads *threads;
    bool is_at_end;
    uint64_t stamp, moved_time;
    struct standstill *standstill;
    GPtrArray *batches;  /* by place */
    GPtrArray *launched; /* the same, by timeline and tick */
};

static GPtrArray *choose_batches(const struct batches *batches, bool by_markers)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    GPtrArray *chosen = g_ptr_array_new();
    uint64_t before = 0, after = 0;

    for (unsigned i = 0; i < batches->list->len; i++) {
        struct batch *batch = batches->list->pdata[i];

        if (batch->calls->len && !batch_has_finished(batch, by_markers)) {
            g_ptr_array_add(open, batch);
            after += batch->calls->len;
        }
    }
    for (unsigned i = 0; i < open->len; i++) {
        struct batch *batch = open->pdata[i];

        after -= batch->calls->len;
        if (before < CALLS_AT_EACH_END || after < CALLS_AT_EACH_END) {
            batch->place = chosen->len;
            g_ptr_array_add(chosen, batch);
        }
        before += batch->calls->len;
    }
    return chosen;
}

static int by_timeline_then_tick(const void *left, const void *right)
{
    const struct clock_entry *a = &(*(const struct batch *const *)left)->last;
    const struct clock_entry *b = &(*(const struct batch *const *)right)->last;

    return a->timeline != b->timeline ? COMPARE(a->timeline->index, b->timeline->index)
                                      : COMPARE(a->tick, b->tick);
}

/* Links the last batch up to that point, which stands for the earlier ones of its timeline. */
static void link_up_to(const struct taking *taking, struct clock_entry point)
{
    struct batch *const *launched = (void *)taking->launched->pdata, *wanted = &(struct batch){.last = point};
    unsigned low = 0, high = taking->launched->len;

    while (low < high) {
        unsigned middle = low + (high - low) / 2;

        if (by_timeline_then_tick(&launched[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && launched[low - 1]->last.timeline == point.timeline)
        g_array_append_val(taking->standstill->links, launched[low - 1]->place);
}

static void link_clock(const struct taking *taking, const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++)
        link_up_to(taking, *clock_entry_at(clock, i));
}

static struct slice links_since(const struct taking *taking, uint32_t first)
{
    return (struct slice){first, taking->standstill->links->len - first};
}

/* The oldest work ahead of the batch that may be running. */
static struct site work_ahead_of(const struct model *model, const struct batch *batch)
{
    struct clock before = {0};
    const struct work *oldest = NULL;

    clock_copy(&before, &batch->past->clock);
    clock_advance(&before, batch->first.timeline, batch->first.tick - 1);
    g_autoptr(GArray) work = unfinished_work(model, &before);

    for (unsigned i = 0; i < work->len; i++) {
        const struct work *each = &g_array_index(work, struct work, i);

        if (may_be_running(each) && (!oldest || each->tick < oldest->tick))
            oldest = each;
    }
    clock_clear(&before);
    return oldest ? oldest->site : (struct site){0};
}

static bool is_in_cuda(const struct taking *taking, const struct thread_state *thread)
{
    return thread->wait.thread && thread->wait_exit > taking->stamp;
}

/* Inside NCCL, a first launch or an allocation may have to wait for the GPU. */
static bool is_held_by_gpu(const struct taking *taking, uint32_t id)
{
    const struct thread_state *thread = table_get(&taking->threads->by_id, id);

    return thread && is_in_cuda(taking, thread) && !thread->is_polling &&
           !clock_is_complete(&thread->awaited.clock);
}

static void add_batch(const struct taking *taking, const struct batch *batch)
{
    struct standstill *standstill = taking->standstill;
    struct unfinished_batch added = {.calls = {standstill->calls->len, batch->calls->len},
                                     .context = batch->context,
                                     .is_in_group = batch->stage == BATCH_IN_GROUP};
    uint32_t first_link = standstill->links->len;

    for (unsigned i = 0; i < batch->calls->len; i++)
        g_array_append_val(standstill->calls, g_array_index(batch->calls, struct batch_call, i).call);
    if (batch->stage == BATCH_LAUNCHED) {
        link_clock(taking, &batch->past->clock);
        link_up_to(taking, (struct clock_entry){batch->first.timeline, batch->first.tick - 1});
    }
    added.after = links_since(taking, first_link);
    if (batch->stage < BATCH_SUBMITTED ||
        (batch->stage == BATCH_SUBMITTED && is_held_by_gpu(taking, batch->thread)))
        added.held_in = batch->thread;
    added.has_not_started = added.held_in;
    if (batch->stage == BATCH_LAUNCHED && taking->is_at_end &&
        standing_at(batch->first.timeline, batch->first.tick) == WORK_NOT_STARTED) {
        added.has_not_started = true;
        if (!added.after.count)
            added.held_by = work_ahead_of(taking->model, batch);
    }
    g_array_append_val(standstill->batches, added);
}

static bool is_chosen(const struct taking *taking, const struct batch *batch)
{
    return batch->place < taking->batches->len && taking->batches->pdata[batch->place] == batch;
}

/* NCCL connects to a peer, on the host, at the first call that needs it. */
static void link_nccl_call(const struct taking *taking, const struct thread_state *thread)
{
    for (unsigned i = 0; i < thread->group->len; i++) {
        const struct batch *batch = thread->group->pdata[i];

        if (batch->stage == BATCH_SUBMITTED && is_chosen(taking, batch))
            g_array_append_val(taking->standstill->links, batch->place);
    }
}

static void add_thread(const struct taking *taking, const struct thread_state *thread)
{
    struct standstill *standstill = taking->standstill;
    const struct threads *threads = taking->threads;
    bool in_nccl = thread->nccl_call.thread, in_cuda = is_in_cuda(taking, thread);
    uint64_t since = in_nccl ? thread->nccl_start : thread->wait_start;
    uint32_t first_link = standstill->links->len;

    if (in_nccl && !is_held_by_gpu(taking, thread->id))
        link_nccl_call(taking, thread);
    if (in_cuda)
        link_clock(taking, &thread->awaited.clock);
    if (first_link == standstill->links->len)
        return;
    /* A watchdog polls whatever is in flight, while the program gets on with other work. */
    if (!in_nccl && thread->is_polling)
        since = MAX(since, threads->last_queued);
    /* What the GPU did meanwhile may have been the queue ahead, unless another thread kept it busy. */
    uint64_t stuck_since = threads->last_queued > since && !in_nccl ? since : MAX(since, taking->moved_time);
    struct blocked_thread blocked = {
        .site = in_nccl ? thread->nccl_call : thread->wait,
        .awaited = links_since(taking, first_link),
        .duration = time_between(since, standstill->time),
        .time_stuck = time_between(stuck_since, standstill->time),
        .is_certain = !in_nccl && thread->awaited.is_certain && !thread->is_polling,
        .calls_nccl = thread->calls_nccl,
    };

    g_array_append_val(standstill->threads, blocked);
}

/* Ids differ between traces, but a line of Python or an offset into a module does not. */
static uint64_t hash_of_stack(const struct model *model, uint32_t stack)
{
    size_t count = 0;
    const uint64_t *frames = trace_stack(model->trace, stack, &count);
    uint64_t hash = 0;

    for (size_t i = 0; frames && i < count; i++) {
        uint64_t place = trace_frame_address(frames[i]);

        if (trace_frame_module(frames[i]) == TRACE_SCRIPT_MODULE) {
            const struct frame *line = (const void *)symbols_of_frame(model->symbols, frames[i])->data;

            place = hash_pair(line->file ? g_str_hash(line->file) : 0, line->line);
        }
        hash = hash_pair(hash, place);
    }
    return hash;
}

static int by_id(const void *left, const void *right)
{
    return COMPARE((*(const struct thread_state *const *)left)->id,
                   (*(const struct thread_state *const *)right)->id);
}

static void add_threads(const struct taking *taking)
{
    const struct threads *threads = taking->threads;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    const struct thread_state *last = NULL;

    for (size_t i = 0; i < table_capacity(&threads->by_id); i++)
        if (threads->by_id.slots[i].value)
            g_ptr_array_add(all, threads->by_id.slots[i].value);
    g_ptr_array_sort(all, by_id);
    for (unsigned i = 0; i < all->len; i++) {
        const struct thread_state *thread = all->pdata[i];

        add_thread(taking, thread);
        if ((thread->calls_nccl || !threads->main) && (!last || thread->last_time > last->last_time))
            last = thread;
    }
    if (!last)
        return;
    taking->standstill->last_call = last->last_call;
    taking->standstill->last_call_time = last->last_time;
    taking->standstill->last_call_hash = hash_of_stack(taking->model, last->last_call.stack);
    taking->standstill->last_call_is_open =
        (last->nccl_call.thread && !last->is_in_progress) || (is_in_cuda(taking, last) && !last->is_polling);
}

static uint64_t time_markers_moved(const struct trace *trace)
{
    const GPtrArray *progress = trace_definitions(trace, TRACE_PROGRESS);

    return progress->len ? ((const struct trace_progress *)progress->pdata[0])->moved_time : 0;
}

struct standstill *take_standstill(const struct model *model, const struct batches *batches,
                                   const struct threads *threads, const struct call *at)
{
    struct standstill *standstill = standstill_new();
    g_autoptr(GPtrArray) chosen = choose_batches(batches, !at), launched = g_ptr_array_new();
    struct taking taking = {model,
                            threads,
                            !at,
                            at ? at->head.entry : UINT64_MAX - 1,
                            at ? 0 : time_markers_moved(model->trace),
                            standstill,
                            chosen,
                            launched};

    standstill->time = at ? at->head.time : MAX(threads->now, trace_facts(model->trace)->ending.alive_time);
    standstill->gave_up = at;
    standstill->is_untimed = !at && !trace_facts(model->trace)->ending.alive_time;
    standstill->last_activity = MAX(threads->last_queued, taking.moved_time);
    standstill->longest_wait = threads->longest_wait;
    standstill->caller_count = threads->caller_count;
    for (unsigned i = 0; i < chosen->len; i++)
        if (((const struct batch *)chosen->pdata[i])->stage == BATCH_LAUNCHED)
            g_ptr_array_add(launched, chosen->pdata[i]);
    g_ptr_array_sort(launched, by_timeline_then_tick);
    for (unsigned i = 0; i < chosen->len; i++)
        add_batch(&taking, chosen->pdata[i]);
    add_threads(&taking);
    return standstill;
}
