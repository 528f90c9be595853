#include "analyzer/checks/collectives/threads.h"

#include <cuda.h>

/* A call that returned sooner says nothing of a hang. */
#define SHORTEST_WAIT_NS UINT64_C(1000000000)

static void free_thread(void *data)
{
    struct thread_state *thread = data;

    clock_clear(&thread->awaited.clock);
    g_ptr_array_unref(thread->group);
    g_ptr_array_unref(thread->replayed);
    g_free(thread);
}

void threads_init(struct threads *threads)
{
    *threads = (struct threads){.by_id = table_new(free_thread)};
}

void threads_clear(struct threads *threads)
{
    table_clear(&threads->by_id);
}

struct thread_state *thread_state_of(struct threads *threads, uint32_t id)
{
    struct thread_state *thread = threads->current;

    if (!thread || thread->id != id)
        thread = table_get(&threads->by_id, id);
    if (!thread) {
        thread = g_new(struct thread_state, 1);
        *thread = (struct thread_state){id, .group = batch_list_new(), .replayed = batch_list_new()};
        table_set(&threads->by_id, id, thread);
    }
    return threads->current = thread;
}

void thread_leave_nccl(struct thread_state *thread)
{
    for (unsigned i = 0; i < thread->group->len; i++) {
        struct batch *batch = thread->group->pdata[i];

        /* A non-blocking communicator's kernel may yet come. */
        if (batch->stage != BATCH_LAUNCHED && !(thread->is_in_progress && batch->serial))
            batch->stage = BATCH_OVER;
    }
    g_ptr_array_set_size(thread->group, 0);
    thread->nccl_call = (struct site){0};
    thread->is_in_progress = false;
}

/* The first collectives of a communicator also wait for every rank to start up. */
static bool waits_for_collective(const struct thread_state *thread, const struct batches *batches)
{
    for (unsigned i = 0; i < batches->list->len; i++) {
        const struct batch *batch = batches->list->pdata[i];

        if (batch->calls->len && g_array_index(batch->calls, struct batch_call, 0).call.sequence > 1 &&
            !batch_has_finished(batch, false) && batch_is_before(batch, &thread->awaited.clock))
            return true;
    }
    return false;
}

static void end_wait(struct threads *threads, struct thread_state *thread)
{
    threads->longest_wait = MAX(threads->longest_wait, thread->wait_length);
    thread->wait = (struct site){0};
    thread->wait_length = 0;
    thread->is_polling = false;
    clock_clear(&thread->awaited.clock);
}

static void begin_wait(struct threads *threads, struct thread_state *thread, const struct model *model,
                       const struct step *step)
{
    const struct trace_call *head = &step->call->head;
    bool is_polling = head->result == CUDA_ERROR_NOT_READY;

    if (!is_polling || !thread->is_polling || clock_is_complete(&thread->awaited.clock)) {
        end_wait(threads, thread);
        thread->wait_start = head->time;
    }
    thread->wait = step->site;
    thread->is_polling = is_polling;
    thread->wait_exit = is_polling || !head->span ? UINT64_MAX : call_exit(step->call);
    awaited_add(&thread->awaited, model, step);
}

static void forget_thread(struct threads *threads, struct thread_state *thread)
{
    end_wait(threads, thread);
    if (thread != threads->main) {
        threads->current = NULL;
        table_set(&threads->by_id, thread->id, NULL);
    }
}

/* What frameworks do around the calls that a user would recognize. */
static bool is_housekeeping(enum trace_op op)
{
    return fits_in_polling_loop(op) || op == TRACE_OP_EVENT_CREATE || op == TRACE_OP_EVENT_DESTROY;
}

struct thread_state *threads_note_call(struct threads *threads, const struct batches *batches,
                                       const struct model *model, const struct step *step)
{
    const struct trace_call *head = &step->call->head;
    uint64_t length = (uint64_t)head->duration * TRACE_DURATION_UNIT_NS;
    enum trace_op op = step_op(step);

    threads->now = MAX(threads->now, head->time + length);
    if (op == TRACE_OP_THREAD_EXIT)
        forget_thread(threads, thread_state_of(threads, head->thread));
    if (op_is(op, OP_RECORDERS_OWN))
        return op == TRACE_OP_COLLECTIVE_RETURN ? thread_state_of(threads, head->thread) : NULL;
    struct thread_state *thread = thread_state_of(threads, head->thread);

    if (thread->is_in_progress && !fits_in_polling_loop(op))
        thread_leave_nccl(thread);
    if (!thread->nccl_call.thread && (!is_housekeeping(op) || !thread->last_call.thread)) {
        thread->last_call = step->site;
        thread->last_time = head->time;
    }
    if (op_is(op, OP_QUEUES_WORK) || op == TRACE_OP_GRAPH_LAUNCH || op == TRACE_OP_COLLECTIVE)
        threads->last_queued = MAX(threads->last_queued, head->time);
    if (head->result == CUDA_ERROR_NOT_READY || length >= SHORTEST_WAIT_NS ||
        (!head->span && !step_has(step, TRACE_CALL_NO_RESULT))) {
        begin_wait(threads, thread, model, step);
        if (thread->awaited.is_certain && length >= SHORTEST_WAIT_NS && waits_for_collective(thread, batches))
            thread->wait_length = length;
    } else if (thread->wait.thread && !(thread->is_polling && fits_in_polling_loop(op))) {
        end_wait(threads, thread);
    }
    return thread;
}
