#include "preload/library/nccl/batches.h"

#include "preload/cuda/driver.h"
#include "preload/library/nccl/replay.h"
#include "preload/ring/ring.h"
#include "preload/state/thread.h"
#include "preload/writer/record.h"

#include <pthread.h>
#include <stdlib.h>

struct batch {
    struct batch *next;
    uint32_t serial;
    uint32_t thread;
    bool has_returned; /* the call that submitted it */
    bool is_launched, has_several_communicators;
    size_t count, capacity;
    struct collective *calls;
};

static THREAD_LOCAL struct batch *grouped;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct batch *submitted; /* oldest first */
static const struct module *library;

static void free_batch(struct batch *batch)
{
    free(batch->calls);
    free(batch);
}

/* Every device has default streams of its own, under the same handles. */
static bool is_on(const struct collective *call, uint64_t stream, int device)
{
    return call->record.stream == stream &&
           (stream > TRACE_STREAM_PER_THREAD || call->communicator->device < 0 ||
            call->communicator->device == device);
}

static struct batch *grouped_with(const struct collective *call)
{
    struct batch *on_its_stream = NULL;

    for (struct batch *batch = grouped; batch; batch = batch->next) {
        for (size_t i = 0; i < batch->count; i++) {
            if (batch->calls[i].communicator == call->communicator)
                return batch;
            if (is_on(&batch->calls[i], call->record.stream, call->communicator->device))
                on_its_stream = batch;
            if (!batch->has_several_communicators && on_its_stream == batch)
                break;
        }
    }
    if (on_its_stream)
        on_its_stream->has_several_communicators = true;
    return on_its_stream;
}

static struct batch *batch_with_room_for(const struct collective *call)
{
    struct batch *batch = grouped_with(call);

    if (!batch && (batch = calloc(1, sizeof *batch))) {
        *batch = (struct batch){.next = grouped, .serial = library_new_serial(), .thread = self.id};
        grouped = batch;
    }
    if (!batch || batch->count < batch->capacity)
        return batch;
    struct collective *calls = reallocarray(batch->calls, 2 * batch->count + 1, sizeof *calls);

    if (!calls)
        return NULL;
    batch->calls = calls;
    batch->capacity = 2 * batch->count + 1;
    return batch;
}

void batches_add(struct collective *collective, struct caller caller)
{
    struct batch *batch = batch_with_room_for(collective);

    if (!batch) {
        ring_stop("out of memory");
        return;
    }
    collective->record.batch = batch->serial;
    if (!batch->count)
        collective->record.flags |= TRACE_COLLECTIVE_FIRST;
    collective_record(collective, caller);
    batch->calls[batch->count++] = *collective;
}

void batches_submit(void)
{
    if (!grouped || !grouped->count)
        return;
    store_release(&library, &grouped->calls->communicator->library);
    pthread_mutex_lock(&lock);
    struct batch **end = &submitted;

    while (*end)
        end = &(*end)->next;
    store_relaxed(end, grouped);
    pthread_mutex_unlock(&lock);
    grouped = NULL;
}

void batches_finish(int status, bool is_withdrawn)
{
    pthread_mutex_lock(&lock);
    for (struct batch **link = &submitted, *batch; (batch = *link);) {
        bool is_own = batch->thread == self.id && !batch->has_returned;

        for (size_t i = 0; is_own && is_withdrawn && i < batch->count; i++)
            collective_withdraw(&batch->calls[i]);
        if (is_own && status != TRACE_NCCL_IN_PROGRESS) {
            store_relaxed(link, batch->next);
            free_batch(batch);
            continue;
        }
        batch->has_returned |= is_own;
        link = &batch->next;
    }
    pthread_mutex_unlock(&lock);
}

static bool uses(const struct batch *batch, const struct communicator *communicator)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->calls[i].communicator == communicator)
            return true;
    return false;
}

void batches_retire(const struct communicator *communicator)
{
    if (!load_relaxed(&submitted))
        return;
    pthread_mutex_lock(&lock);
    for (struct batch **link = &submitted, *batch; (batch = *link);) {
        if (batch->has_returned && uses(batch, communicator)) {
            store_relaxed(link, batch->next);
            free_batch(batch);
        } else {
            link = &batch->next;
        }
    }
    pthread_mutex_unlock(&lock);
}

static const struct collective *first_call_on(const struct batch *batch, uint64_t stream, int device)
{
    for (size_t i = 0; i < batch->count; i++)
        if (is_on(&batch->calls[i], stream, device))
            return &batch->calls[i];
    return NULL;
}

/* The thread's own; for a thread of NCCL's, the oldest that has no kernel yet, or else the newest. */
static struct batch *batch_launched_on(uint64_t stream, int device)
{
    struct batch *found = NULL;

    for (struct batch *batch = submitted; batch; batch = batch->next) {
        if (!first_call_on(batch, stream, device))
            continue;
        if (batch->thread == self.id && !batch->has_returned)
            return batch;
        if (!found || found->is_launched)
            found = batch;
    }
    return found;
}

/* NCCL joins all the streams of one communicator around its kernel, but not those of several. */
static void list_operands(const struct batch *batch, uint64_t stream, int device, struct operands *operands)
{
    const struct collective *first = first_call_on(batch, stream, device);

    operands->call = (struct trace_library_call){
        .flags = TRACE_LIBRARY_CALL_COLLECTIVE | (batch->is_launched ? TRACE_LIBRARY_CALL_CONTINUED : 0),
        .serial = batch->serial,
        .thread = batch->thread == self.id ? 0 : batch->thread,
    };
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->has_several_communicators || is_on(&batch->calls[i], stream, device))
            collective_add_operands(&batch->calls[i], first, operands);
}

bool batches_may_claim(struct caller caller)
{
    const struct module *nccl = load_relaxed(&submitted) ? load_acquire(&library) : NULL;

    return unlikely(nccl) && module_holds(nccl, program_caller(caller).pc);
}

bool batches_describe_launch(struct call *call, uint64_t stream, struct operands *operands)
{
    CUdevice device = -1;

    if (!batches_may_claim(call->caller))
        return false;
    if (stream <= TRACE_STREAM_PER_THREAD && !driver_answers(cuCtxGetDevice, &device))
        return false;
    pthread_mutex_lock(&lock);
    struct batch *batch = batch_launched_on(stream, device);
    struct hook *hook = NULL;

    if (batch) {
        const struct collective *first = first_call_on(batch, stream, device);

        list_operands(batch, stream, device, operands);
        hook = first->hook;
        call->stack = first->stack;
        if (!batch->is_launched && first->record.flags & TRACE_COLLECTIVE_CAPTURED)
            replay_remember(batch->serial, batch->calls, batch->count);
        batch->is_launched = true;
    }
    pthread_mutex_unlock(&lock);
    if (hook)
        operands->call.api = record_api_id(hook);
    return hook;
}
