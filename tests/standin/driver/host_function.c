// Host functions and stream callbacks, run in queue order on a thread that lives while there are any.
#include "driver.h"

#include <stdlib.h>

struct host_call {
    CUhostFn function;
    CUstreamCallback callback;
    CUstream stream;
    void *user_data;
    CUresult status;
    struct marker marker;
    struct host_call *next;
};

static struct host_call *pending;
static pthread_cond_t call_finished = PTHREAD_COND_INITIALIZER;

bool host_function_is_due(void)
{
    for (const struct host_call *call = pending; call; call = call->next)
        if (work_is_done(call->marker))
            return true;
    return false;
}

bool host_function_blocks(ticket_t blocker)
{
    return pending && pending->marker.ticket <= blocker;
}

void wait_for_due_host_functions(void)
{
    while (host_function_is_due())
        pthread_cond_wait(&call_finished, &driver_lock);
}

static void *run_pending(void *unused)
{
    pthread_mutex_lock(&driver_lock);
    while (pending) {
        struct host_call *call = pending;
        pthread_mutex_unlock(&driver_lock);
        if (call->callback)
            call->callback(call->stream, call->status, call->user_data);
        else if (call->status == CUDA_SUCCESS)
            call->function(call->user_data);
        pthread_mutex_lock(&driver_lock);
        pending = call->next;
        free(call);
        release_writes();
        pthread_cond_broadcast(&call_finished);
    }
    pthread_mutex_unlock(&driver_lock);
    return unused;
}

static CUresult queue_host_call(struct host_call call)
{
    CUstream stream = call.stream;
    TRY(resolve_stream(&stream));
    if (!call.function && !call.callback)
        return CUDA_ERROR_INVALID_VALUE;
    if (!pending) {
        pthread_t runner;
        if (pthread_create(&runner, NULL, run_pending, NULL) != 0)
            return CUDA_ERROR_OUT_OF_MEMORY;
        pthread_detach(runner);
    }
    struct host_call **last = &pending;
    while (*last)
        last = &(*last)->next;
    *last = malloc(sizeof call);
    if (!*last)
        return CUDA_ERROR_OUT_OF_MEMORY;
    call.status = stream_context(stream)->sticky_error;
    call.marker = queue_blocker(stream);
    **last = call;
    return CUDA_SUCCESS;
}

TWIN_ENTRIES(cuLaunchHostFunc, , _ptsz, 10000, (CUstream, stream), (CUhostFn, function), (void *, user_data))
{
    return queue_host_call(
        (struct host_call){.function = function, .stream = stream, .user_data = user_data});
}

TWIN_ENTRIES(cuLaunchHostFunc, _v2, _ptsz, 13010, (CUstream, stream), (CUhostFn, function),
             (void *, user_data), (unsigned, mode))
{
    return mode > 1 ? CUDA_ERROR_INVALID_VALUE : cuLaunchHostFunc_body(stream, function, user_data);
}

TWIN_ENTRIES(cuStreamAddCallback, , _ptsz, 5000, (CUstream, stream), (CUstreamCallback, callback),
             (void *, user_data), (unsigned, flags))
{
    return queue_host_call(
        (struct host_call){.callback = callback, .stream = stream, .user_data = user_data});
}
