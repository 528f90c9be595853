#include "analyzer/model/order/sleepers.h"

#include "analyzer/base/compare.h"

#include "trace/exact.h"

enum {
    MOST_SLEEPS = 1 << 16
};

struct sleeper {
    struct sleep sleep;
    bool has_waited; /* in a call before the current one */
    bool is_waiting;
};

struct sleepers {
    const GArray *sleeps; /* by their start */
    unsigned begun;
    uint64_t furthest; /* the latest end among those begun */
    GHashTable *by_thread;
};

static bool is_sleep(const struct call *call)
{
    return call->head.record.op == TRACE_OP_HOST_ORDER && call->handles.flags == TRACE_HOST_ORDER_SLEPT;
}

static struct sleep sleep_in(const struct call *call)
{
    return (struct sleep){call->handles.object, call->handles.event, call->handles.device};
}

static int by_start(const void *left, const void *right)
{
    uint64_t a = ((const struct sleep *)left)->after, b = ((const struct sleep *)right)->after;

    return COMPARE(a, b);
}

GArray *sleeps_collect(struct trace *trace)
{
    GArray *sleeps = g_array_new(false, false, sizeof(struct sleep));

    if (!(trace_facts(trace)->header.flags & TRACE_FILE_EXACT))
        return sleeps;
    trace_rewind(trace);
    for (const struct call *call; sleeps->len < MOST_SLEEPS && (call = trace_next(trace));) {
        struct sleep sleep = is_sleep(call) ? sleep_in(call) : (struct sleep){0};

        if (sleep.after < sleep.until)
            g_array_append_val(sleeps, sleep);
    }
    g_array_sort(sleeps, by_start);
    return sleeps;
}

struct sleepers *sleepers_new(const GArray *sleeps)
{
    struct sleepers *sleepers = g_new0(struct sleepers, 1);

    sleepers->sleeps = sleeps;
    sleepers->by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return sleepers;
}

void sleepers_free(struct sleepers *sleepers)
{
    g_hash_table_unref(sleepers->by_thread);
    g_free(sleepers);
}

bool sleepers_missed(struct sleepers *sleepers, uint64_t stamp)
{
    for (; sleepers->begun < sleepers->sleeps->len; sleepers->begun++) {
        const struct sleep *sleep = &g_array_index(sleepers->sleeps, struct sleep, sleepers->begun);

        if (sleep->after >= stamp)
            break;
        sleepers->furthest = MAX(sleepers->furthest, sleep->until);
    }
    return stamp <= sleepers->furthest;
}

/* The model forgets finished work, so it cannot tell whether such a wait would have covered it. */
static bool may_wait_for_gpu(const struct call *call)
{
    enum trace_op op = call->head.record.op;

    return op_is(op, OP_SYNCHRONIZES | OP_QUERIES) || op == TRACE_OP_FREE ||
           (op_payload(op) == PAYLOAD_COPY && !(call->head.flags & TRACE_CALL_ASYNC));
}

void sleepers_step(struct sleepers *sleepers, const struct call *call)
{
    void *thread = GUINT_TO_POINTER(call->head.thread);
    struct sleeper *sleeper = g_hash_table_lookup(sleepers->by_thread, thread);

    if (call->head.record.op == TRACE_OP_THREAD_EXIT) {
        g_hash_table_remove(sleepers->by_thread, thread);
    } else if (is_sleep(call) && sleeper && sleeper->sleep.until == sleep_in(call).until) {
        sleeper->sleep = sleep_in(call);
    } else if (is_sleep(call)) {
        struct sleeper woken = {.sleep = sleep_in(call)};

        g_hash_table_insert(sleepers->by_thread, thread, g_memdup2(&woken, sizeof woken));
    } else if (sleeper) {
        sleeper->has_waited |= sleeper->is_waiting;
        sleeper->is_waiting = may_wait_for_gpu(call);
    }
}

const struct sleep *sleepers_sleep_of(const struct sleepers *sleepers, uint32_t thread)
{
    const struct sleeper *sleeper = g_hash_table_lookup(sleepers->by_thread, GUINT_TO_POINTER(thread));

    return sleeper && !sleeper->has_waited && sleeper->sleep.until ? &sleeper->sleep : NULL;
}
