#include "preload/exact/kernels/idle.h"

#include "preload/cuda/driver.h"

#include <pthread.h>

enum {
    MOST_STREAMS = 64
};

/* Those that have had work. The lock keeps a stream from being destroyed while it is asked. */
static struct {
    pthread_mutex_t lock;
    struct used_stream {
        CUstream handle;
        uint16_t context;
    } all[MOST_STREAMS];
    unsigned count;
    uint64_t calls;  /* that queued work */
    bool lacks_some; /* then only a wait for the whole context tells */
} used = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL uint64_t calls_at_entry;

void idle_note_call(const struct call *call, CUstream stream)
{
    enum trace_op op = call->encoder->op;
    struct used_stream *entry = used.all;

    calls_at_entry = load_relaxed(&used.calls);
    if (!op_is(op, OP_QUEUES_WORK | OP_TAKES_TURN) && op != TRACE_OP_STREAM_DESTROY &&
        !op_may_end_context(op))
        return;
    pthread_mutex_lock(&used.lock);
    store_relaxed(&used.calls, used.calls + 1);
    while (entry < used.all + used.count &&
           (entry->handle != stream || entry->context != call->record->context))
        entry++;

    bool is_listed = entry < used.all + used.count;
    if (op_may_end_context(op)) {
        used.lacks_some |= used.count;
        used.count = 0;
    } else if (op == TRACE_OP_STREAM_DESTROY) {
        /* Its work may go on, and it may have been listed under another context. */
        for (unsigned i = 0; i < used.count; i++)
            used.lacks_some |= used.all[i].handle == stream;
    } else if (stream == CU_STREAM_PER_THREAD || (!is_listed && used.count == MOST_STREAMS)) {
        used.lacks_some = true;
    } else if (!is_listed) {
        used.all[used.count++] = (struct used_stream){stream, call->record->context};
    }
    pthread_mutex_unlock(&used.lock);
}

bool idle_follows(const struct call *call)
{
    /* What another thread queued during the wait may still run. */
    if (call->encoder->op == TRACE_OP_CONTEXT_SYNC && calls_at_entry == load_relaxed(&used.calls)) {
        CUcontext named = pointer_argument(call, CONTEXT), current;

        return !named || (driver_answers(cuCtxGetCurrent, &current) && current == named);
    }
    pthread_mutex_lock(&used.lock);

    bool is_idle = !used.lacks_some;
    for (unsigned i = 0; is_idle && i < used.count; i++)
        is_idle =
            used.all[i].context != call->record->context || driver_answers(cuStreamQuery, used.all[i].handle);
    pthread_mutex_unlock(&used.lock);
    return is_idle;
}
