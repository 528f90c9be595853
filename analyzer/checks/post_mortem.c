/* Follows what each thread is waiting for, in case that is where the trace ends. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/hang_blame.h"
#include "analyzer/findings/messages.h"
#include "analyzer/model/order/awaited.h"

#include <cuda.h>

enum {
    MOST_OPEN_CALLS = 64
};

/* A thread whose last call has not returned, or was told "not ready". */
struct waiter {
    struct site site;
    struct stream_label stream; /* has no context if the call takes no stream */
    bool is_polling;
    uint64_t entry, since;
    struct awaited awaited;
};

struct waiters {
    struct checker *checker;
    GHashTable *by_thread;
    uint64_t last_time;
};

static void free_waiter(void *data)
{
    struct waiter *waiter = data;

    clock_clear(&waiter->awaited.clock);
    g_free(waiter);
}

static void *start(struct checker *checker)
{
    if (trace_facts(checker->model->trace)->ending.state == PROCESS_EXITED)
        return NULL;

    struct waiters waiters = {checker, .by_thread = g_hash_table_new_full(NULL, NULL, NULL, free_waiter)};
    return g_memdup2(&waiters, sizeof waiters);
}

static void note_wait(struct waiters *waiters, const struct model *model, const struct step *step)
{
    void *thread = GUINT_TO_POINTER(step->site.thread);
    struct waiter *waiter = g_hash_table_lookup(waiters->by_thread, thread);
    bool is_polling = step->call->head.span;

    if (!waiter || !waiter->is_polling || !is_polling || clock_is_complete(&waiter->awaited.clock)) {
        waiter = g_new(struct waiter, 1);
        *waiter = (struct waiter){.is_polling = is_polling, .since = step->call->head.time};
        g_hash_table_insert(waiters->by_thread, thread, waiter);
    }
    waiter->site = step->site;
    waiter->entry = step->call->head.entry;
    waiter->stream = step->stream ? step->stream->label : (struct stream_label){0};
    awaited_add(&waiter->awaited, model, step);
}

static void note_call(void *state, const struct step *step)
{
    struct waiters *waiters = state;
    const struct trace_call *head = &step->call->head;
    void *thread = GUINT_TO_POINTER(head->thread);

    if (step_op(step) == TRACE_OP_HOST_ORDER)
        return;
    waiters->last_time =
        MAX(waiters->last_time, head->time + (uint64_t)head->duration * TRACE_DURATION_UNIT_NS);
    /* The driver touches guarded pages from inside its calls. */
    if (step_op(step) == TRACE_OP_HOST_ACCESS)
        return;
    if (head->span ? head->result == CUDA_ERROR_NOT_READY : !step_has(step, TRACE_CALL_NO_RESULT)) {
        note_wait(waiters, waiters->checker->model, step);
    } else if (g_hash_table_size(waiters->by_thread)) {
        const struct waiter *waiter = g_hash_table_lookup(waiters->by_thread, thread);

        if (waiter && !(waiter->is_polling && fits_in_polling_loop(step_op(step))))
            g_hash_table_remove(waiters->by_thread, thread);
    }
}

static uint64_t time_since(const struct waiters *waiters, const struct model *model, uint64_t since)
{
    uint64_t until = MAX(waiters->last_time, trace_facts(model->trace)->ending.alive_time);

    return until - MIN(until, since);
}

static char *describe_running(const struct waiters *waiters, const struct model *model,
                              const struct host_function *function)
{
    if (!host_function_ends_are_recorded(model))
        return g_strdup("begun and not seen to end");
    return g_strdup_printf("whose function has not returned after %.1f s",
                           (double)time_since(waiters, model, function->start_time) / 1e9);
}

/* With no waiter, all of it. */
static struct work_list work_for(const struct waiters *waiters, const struct model *model,
                                 const struct waiter *waiter)
{
    g_autoptr(GArray) work = unfinished_work(model, waiter ? &waiter->awaited.clock : NULL);
    g_autoptr(GPtrArray) details = g_ptr_array_new_with_free_func(g_free);
    struct work_list list = {.sites = finding_sites_new()};

    for (unsigned i = 0; i < work->len; i++) {
        struct work *each = &g_array_index(work, struct work, i);

        if (each->function && each->function->has_started) {
            g_ptr_array_add(details, describe_running(waiters, model, each->function));
            each->detail = details->pdata[details->len - 1];
        }
    }
    sort_from_head(model, work);
    list.omitted = list_work(list.sites, "queued", work);
    return list;
}

static void add_open_call(struct post_mortem *post_mortem, const struct waiters *waiters,
                          const struct model *model, const struct waiter *waiter)
{
    struct open_call call = {
        .site = {.role = waiter->is_polling ? "poll" : "call", .site = waiter->site},
        .is_polling = waiter->is_polling,
        .is_wait = waiter->awaited.is_certain,
        .duration = time_since(waiters, model, waiter->since),
        .awaited = work_for(waiters, model, waiter),
    };

    /* What it asked about has finished since. */
    if (call.is_polling && !call.awaited.sites->len) {
        g_array_unref(call.awaited.sites);
        return;
    }
    call.site.place = waiter->stream.context ? stream_place(&waiter->stream) : NULL;
    g_array_append_val(post_mortem->calls, call);
}

static int longest_first(const void *left, const void *right)
{
    const struct waiter *a = left, *b = right;

    return a->since != b->since ? (a->since < b->since ? -1 : 1) : (a->entry < b->entry ? -1 : 1);
}

static struct post_mortem *sum_up(const struct waiters *waiters, const struct model *model)
{
    struct post_mortem *post_mortem = g_new0(struct post_mortem, 1);
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(waiters->by_thread), longest_first);

    post_mortem->calls = g_array_new(false, false, sizeof(struct open_call));
    for (const GList *at = all; at; at = at->next) {
        if (post_mortem->calls->len < MOST_OPEN_CALLS)
            add_open_call(post_mortem, waiters, model, at->data);
        else
            post_mortem->omitted_calls++;
    }
    post_mortem->unfinished = work_for(waiters, model, NULL);
    return post_mortem;
}

static void finish(void *state)
{
    struct waiters *waiters = state;
    const struct model *model = waiters->checker->model;
    const struct trace_facts *facts = trace_facts(model->trace);
    /* Otherwise the trace ends before the process did, and what it leaves open may long have finished. */
    bool reaches_end = !facts->damaged && !(facts->header.flags & TRACE_FILE_STOPPED);

    waiters->checker->post_mortem = reaches_end ? sum_up(waiters, model) : NULL;
    g_hash_table_unref(waiters->by_thread);
    g_free(waiters);
}

const struct check post_mortem_check = {start, .observer.call = note_call, .finish = finish};
