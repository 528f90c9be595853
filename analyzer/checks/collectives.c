/* Follows a rank's calls of NCCL, and leaves in the process's summary what analyzer/job needs to judge them.
 */
#include "analyzer/checks/check.h"
#include "analyzer/checks/collectives/standstill.h"
#include "analyzer/read/call.h"

#include <string.h>

/* Leaves room for arithmetic on the numbers. */
#define LAST_SEQUENCE (UINT64_MAX / 4)

struct collectives {
    struct checker *checker;
    struct process_summary *summary;
    struct table memberships; /* by the communicator's id in the trace */
    struct table logs;
    struct table nccl_kernels; /* a set of ids */
    struct batches batches;
    struct threads threads;
};

/* A static NCCL shows nothing else of itself. */
static bool is_named_like_nccl(const char *kernel)
{
    return strstr(kernel, "ncclDevKernel") || strstr(kernel, "ncclKernel") || strstr(kernel, "ncclSym");
}

static void add_memberships(struct collectives *state, const GPtrArray *communicators)
{
    GArray *memberships = g_array_set_size(state->summary->memberships, communicators->len);

    for (unsigned i = 0; i < communicators->len; i++) {
        const struct trace_communicator *each = communicators->pdata[i];
        struct membership *membership = &g_array_index(memberships, struct membership, i);

        *membership =
            (struct membership){.communicator = each->identity, .rank = each->rank, .size = each->size};
        if (each->head.id)
            table_set(&state->memberships, each->head.id, membership);
    }
}

static void *start(struct checker *checker)
{
    const struct trace *trace = checker->model->trace;
    const GPtrArray *kernels = trace_definitions(trace, TRACE_KERNEL);
    const GPtrArray *communicators = trace_definitions(trace, TRACE_COMMUNICATOR);
    struct collectives state = {checker, checker->summary, .nccl_kernels = table_new(NULL)};

    for (unsigned i = 0; i < kernels->len; i++) {
        uint32_t id = ((const struct trace_definition *)kernels->pdata[i])->id;
        const struct kernel *kernel = trace_kernel(trace, id);

        if (kernel && is_named_like_nccl(kernel->name))
            table_set(&state.nccl_kernels, id, kernels->pdata[i]);
    }
    /* A rank that never got as far as NCCL may be the one that the others wait for. */
    if (!communicators->len && !state.nccl_kernels.count && checker->summary->job_size < 2) {
        table_clear(&state.nccl_kernels);
        return NULL;
    }
    state.memberships = table_new(NULL);
    state.logs = table_new(NULL);
    add_memberships(&state, communicators);
    batches_init(&state.batches);
    threads_init(&state.threads);
    return g_memdup2(&state, sizeof state);
}

static struct channel_log *log_for(struct collectives *state, const struct membership *membership,
                                   const struct trace_collective *call)
{
    struct channel_log wanted = {.id = {membership->communicator, trace_collective_row(call->kind).channel},
                                 .rank = membership->rank,
                                 .receives = call->kind == TRACE_RECEIVE};

    if (trace_is_point_to_point(call->kind)) {
        wanted.id.kind = TRACE_CHANNEL_SENDS;
        wanted.id.sender = wanted.receives ? (uint32_t)call->peer : membership->rank;
        wanted.id.receiver = wanted.receives ? membership->rank : (uint32_t)call->peer;
    }
    uint64_t key = hash_pair(channel_key(wanted.id), (uint64_t)wanted.rank << 1 | wanted.receives);
    struct channel_log *log = table_get(&state->logs, key);

    if (!log) {
        wanted.calls = g_array_new(false, false, sizeof(struct collective));
        log = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(state->summary->logs, log);
        table_set(&state->logs, key, log);
    }
    return log;
}

static struct collective_arguments arguments_of(const struct trace_collective *call)
{
    unsigned traits = trace_collective_row(call->kind).traits;

    return (struct collective_arguments){call->count, traits & TRACE_HAS_ROOT ? call->peer : 0, call->kind,
                                         call->type, traits & TRACE_REDUCES ? call->reduction : 0};
}

static void note_caller(struct collectives *state, struct thread_state *thread, struct membership *membership,
                        const struct call *call)
{
    unsigned at = 0;

    state->threads.caller_count += !thread->calls_nccl;
    state->threads.main = thread;
    thread->calls_nccl = true;
    membership->last_time = call->head.time;
    if (!call->collective.batch)
        return;
    while (at + 1 < REMEMBERED_CALLERS && membership->callers[at] != thread->id)
        at++;
    memmove(membership->callers + 1, membership->callers, at * sizeof *membership->callers);
    membership->callers[0] = thread->id;
}

static void add_call(struct collectives *state, struct batch *batch, const struct membership *membership,
                     const struct step *step)
{
    const struct trace_collective *call = &step->call->collective;
    struct channel_log *log = log_for(state, membership, call);
    struct batch_call added = {{log->id, call->sequence, log->rank, {arguments_of(call), step->site}}, log};

    /* Calls were lost in between. */
    if (!log->calls->len || call->sequence != log_last(log) + 1) {
        g_array_set_size(log->calls, 0);
        log->first = call->sequence;
    }
    g_array_append_val(log->calls, added.call.collective);
    g_array_append_val(batch->calls, added);
    /* The job has recovered from whatever made it give up. */
    if (!membership->is_aborted)
        g_clear_pointer(&state->summary->standstill, standstill_free);
}

/* A creation or a split has no serial, and is a batch by itself. */
static struct batch *batch_for(struct collectives *state, struct thread_state *thread,
                               const struct trace_collective *call)
{
    bool is_replayed = call->flags & TRACE_COLLECTIVE_REPLAYED;
    GPtrArray *holder = is_replayed ? thread->replayed : thread->group;

    for (unsigned i = holder->len; call->batch && !(call->flags & TRACE_COLLECTIVE_FIRST) && i--;)
        if (((const struct batch *)holder->pdata[i])->serial == call->batch)
            return holder->pdata[i];
    struct batch *batch = batches_open(&state->batches, call->batch, thread->id, holder);

    batch->stage = is_replayed ? BATCH_REPLAYED : BATCH_IN_GROUP;
    return batch;
}

/* An abort releases every kernel and thread that was stuck, so what they waited for must be taken first. */
static void give_up(struct collectives *state, const struct call *at)
{
    if (!state->summary->standstill)
        state->summary->standstill =
            take_standstill(state->checker->model, &state->batches, &state->threads, at);
}

static bool has_unfinished_call(const struct standstill *standstill, const struct membership *membership)
{
    for (unsigned i = 0; i < standstill->calls->len; i++)
        if (g_array_index(standstill->calls, struct unfinished_call, i).channel.communicator ==
            membership->communicator)
            return true;
    return false;
}

/* An abort with nothing in flight is how some frameworks clean up at exit. */
static void note_ending(const struct collectives *state, struct membership *membership,
                        const struct step *step)
{
    if (membership->is_aborted || membership->is_destroyed)
        return;
    membership->ended = step->site;
    membership->is_destroyed = step->call->collective.kind == TRACE_DESTROY;
    membership->is_aborted =
        !membership->is_destroyed && has_unfinished_call(state->summary->standstill, membership);
}

static bool is_matched(const struct trace_collective *call, const struct membership *membership)
{
    return membership && call->sequence - 1 < LAST_SEQUENCE &&
           trace_collective_row(call->kind).channel != TRACE_CHANNEL_NONE &&
           (!trace_is_point_to_point(call->kind) || (uint32_t)call->peer < membership->size);
}

static void enter_nccl(struct thread_state *thread, const struct step *step)
{
    thread->nccl_call = step->site;
    thread->nccl_start = step->call->head.time;
    for (unsigned i = 0; i < thread->group->len; i++) {
        struct batch *batch = thread->group->pdata[i];

        batch->stage = MAX(batch->stage, BATCH_SUBMITTED);
    }
}

static void note_collective(struct collectives *state, struct thread_state *thread, const struct step *step)
{
    const struct trace_collective *call = &step->call->collective;
    struct membership *membership = table_get(&state->memberships, call->communicator);
    bool is_queued = call->batch && !(call->flags & TRACE_COLLECTIVE_CAPTURED);
    struct batch *batch = is_queued || is_matched(call, membership) ? batch_for(state, thread, call) : NULL;

    if (is_matched(call, membership)) {
        note_caller(state, thread, membership, step->call);
        add_call(state, batch, membership, step);
    }
    state->summary->unmatched_collectives += call->kind == TRACE_ONE_SIDED || (is_queued && !membership);
    if (membership && (call->kind == TRACE_ABORT || call->kind == TRACE_DESTROY))
        note_ending(state, membership, step);
    if (!(call->flags & (TRACE_COLLECTIVE_GROUPED | TRACE_COLLECTIVE_REPLAYED)))
        enter_nccl(thread, step);
}

/* NCCL has refused the group, and its numbers go to the next calls. */
static void withdraw(const struct thread_state *thread)
{
    for (unsigned i = 0; i < thread->group->len; i++) {
        GArray *calls = ((const struct batch *)thread->group->pdata[i])->calls;

        for (unsigned j = 0; j < calls->len; j++) {
            const struct batch_call *each = &g_array_index(calls, struct batch_call, j);

            if (each->call.sequence - each->log->first < each->log->calls->len)
                g_array_set_size(each->log->calls, each->call.sequence - each->log->first);
        }
        g_array_set_size(calls, 0);
    }
}

static void note_return(struct collectives *state, struct thread_state *thread, const struct call *call)
{
    if (call->handles.object)
        withdraw(thread);
    else if (call->handles.flags && call->handles.flags != TRACE_NCCL_IN_PROGRESS)
        give_up(state, call);
    if (call->handles.flags == TRACE_NCCL_IN_PROGRESS)
        thread->is_in_progress = true;
    else
        thread_leave_nccl(thread);
}

/* A replayed batch whose kernel did not come is in a graph that the model does not know. */
static void end_replay(struct thread_state *thread)
{
    for (unsigned i = 0; i < thread->replayed->len; i++) {
        struct batch *batch = thread->replayed->pdata[i];

        if (batch->stage != BATCH_LAUNCHED)
            batch->stage = BATCH_OVER;
    }
    g_ptr_array_set_size(thread->replayed, 0);
    thread->next_replayed = 0;
}

static void note_call(void *data, const struct step *step)
{
    struct collectives *state = data;

    if (step_op(step) == TRACE_OP_COLLECTIVE && step->call->collective.kind == TRACE_ABORT)
        give_up(state, step->call);
    struct thread_state *thread =
        threads_note_call(&state->threads, &state->batches, state->checker->model, step);

    if (step_op(step) == TRACE_OP_COLLECTIVE)
        note_collective(state, thread, step);
    else if (step_op(step) == TRACE_OP_COLLECTIVE_RETURN)
        note_return(state, thread, step->call);
}

static void note_entered(void *data, const struct step *step)
{
    struct collectives *state = data;

    if (step_op(step) == TRACE_OP_GRAPH_LAUNCH && step->call->head.span)
        end_replay(thread_state_of(&state->threads, step->call->head.thread));
}

/* Equal nodes of a graph share a serial, and take its batches in turn. */
static struct batch *replayed_batch(struct thread_state *thread, const struct trace_library_call *call)
{
    bool is_continued = call->flags & TRACE_LIBRARY_CALL_CONTINUED;
    unsigned count = thread->replayed->len;

    for (unsigned i = 0; i < count; i++) {
        unsigned at = (thread->next_replayed + (is_continued ? count - 1 - i : i)) % count;
        struct batch *batch = thread->replayed->pdata[at];

        if (batch->serial == call->serial && (batch->stage == BATCH_LAUNCHED) == is_continued) {
            thread->next_replayed = at + 1;
            return batch;
        }
    }
    return NULL;
}

static void note_operation(void *data, const struct step *step, struct operation *operation)
{
    struct collectives *state = data;
    const struct trace_launch *launch = &operation->call.launch;

    if (operation_kind(operation) != TRACE_OP_LAUNCH)
        return;
    const struct trace_library_call *call = call_collective(&operation->call);
    struct batch *batch = NULL;

    if (call && operation->replay.tick)
        batch = replayed_batch(thread_state_of(&state->threads, step->site.thread), call);
    else if (call)
        batch = table_get(&state->batches.by_serial, call->serial);
    if (batch)
        batch_add_kernel(batch, operation);
    else if (call ? operation->replay.tick && !state->summary->lacks_start
                  : table_get(&state->nccl_kernels, launch->kernel) != NULL)
        state->summary->unrecorded_collectives++;
}

static void finish(void *data)
{
    struct collectives *state = data;
    struct process_summary *summary = state->summary;

    if (!summary->standstill && !summary->lacks_end)
        summary->standstill = take_standstill(state->checker->model, &state->batches, &state->threads, NULL);
    batches_sweep(&state->batches, true);
    threads_clear(&state->threads);
    batches_clear(&state->batches);
    table_clear(&state->nccl_kernels);
    table_clear(&state->logs);
    table_clear(&state->memberships);
    g_free(state);
}

const struct check collectives_check = {
    start, {.call = note_call, .operation = note_operation, .entered = note_entered}, .finish = finish};
