/*
 * A host function that starts proves that its stream's earlier work is done, and programs rely on
 * that in place of a synchronize. It can also hold its stream back until other work is done. So it is
 * wrapped, and its start and end are recorded.
 */
#include "preload/cuda/capture.h"
#include "preload/hooks/handles.h"
#include "preload/ring/ring.h"
#include "preload/state/thread.h"

#include <cuda.h>
#include <errno.h>
#include <stdlib.h>

struct closure {
    void *function, *data;
    uint64_t number;
};

static void record_moment(struct hook *hook, const struct encoder *encoder, uint64_t number)
{
    struct call call = {.hook = hook, .encoder = encoder};
    int saved_errno = errno;
    bool was_busy = self.busy;

    set_argument(&call, OBJECT, number);
    self.busy = true;
    /* If the driver runs it inside a call of this thread's, that call's record is still open. */
    if (!was_busy)
        record_whole(&call, 0);
    else if (ring_is_open())
        ring_stop("the driver ran a host function inside another call");
    self.busy = was_busy;
    errno = saved_errno;
}

/* Frees the closure: outside a graph, a host function runs at most once. */
static struct closure start(struct closure *wrapped)
{
    static const struct encoder encoder = {TRACE_OP_HOST_FUNCTION_START, .enter = write_handles};
    static struct hook hook = {.name = "host_function"};
    struct closure closure = *wrapped;

    free(wrapped);
    record_moment(&hook, &encoder, closure.number);
    return closure;
}

static void end(struct closure closure)
{
    static const struct encoder encoder = {TRACE_OP_HOST_FUNCTION_END, .enter = write_handles};
    static struct hook hook = {.name = "host_function_end"};

    record_moment(&hook, &encoder, closure.number);
}

static void run_host_function(void *wrapped)
{
    struct closure closure = start(wrapped);

    ((CUhostFn)closure.function)(closure.data);
    end(closure);
}

static void run_stream_callback(CUstream stream, CUresult status, void *wrapped)
{
    struct closure closure = start(wrapped);

    ((CUstreamCallback)closure.function)(stream, status, closure.data);
    end(closure);
}

/* A graph keeps the function, and shows it to whoever asks, so a captured one is left alone. */
static void wrap(struct call *call, void *wrapper)
{
    static uint64_t last_number;
    bool can_wrap = argument(call, FUNCTION) && !capture_of_stream(stream_of(call)).is_active;
    struct closure *closure = can_wrap ? malloc(sizeof *closure) : NULL;

    if (closure) {
        *closure = (struct closure){pointer_argument(call, FUNCTION), pointer_argument(call, USER_DATA),
                                    __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED)};
        ring_set_flag(TRACE_FILE_HOST_FUNCTIONS);
        set_argument(call, OBJECT, closure->number);
        replace_argument(call, FUNCTION, wrapper);
        replace_argument(call, USER_DATA, closure);
    }
    write_handles(call); // NOLINT(clang-analyzer-unix.Malloc): the wrapper frees the closure
}

static void wrap_host_function(struct call *call)
{
    wrap(call, (void *)run_host_function);
}

static void wrap_stream_callback(struct call *call)
{
    wrap(call, (void *)run_stream_callback);
}

const struct encoder encode_host_function = {TRACE_OP_HOST_FUNCTION, .enter = wrap_host_function};
const struct encoder encode_stream_callback = {TRACE_OP_HOST_FUNCTION, .enter = wrap_stream_callback};
