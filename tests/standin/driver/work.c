// When queued work counts as complete: after a wait that covers it, or after a few queries.
#include "driver.h"

enum {
    NOT_READY_ANSWERS = 3
};

static ticket_t last_ticket;
static ticket_t done_everywhere;

static bool is_blocking(CUstream stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

static bool is_legacy(CUstream stream)
{
    return stream == &stream_context(stream)->legacy_stream;
}

static void advance(ticket_t *mark, ticket_t ticket)
{
    if (*mark < ticket)
        *mark = ticket;
}

ticket_t newest_ticket(void)
{
    return last_ticket;
}

static void fall_behind(CUstream stream, ticket_t blocker)
{
    advance(&stream->blocker, blocker);
    if (is_blocking(stream))
        advance(&stream_context(stream)->blocking_blocker, blocker);
}

struct marker queue_work(CUstream stream)
{
    stream->queued = ++last_ticket;
    if (is_blocking(stream))
        stream_context(stream)->blocking_queued = last_ticket;
    if (is_legacy(stream))
        fall_behind(stream, stream_context(stream)->blocking_blocker);
    else if (is_blocking(stream))
        fall_behind(stream, stream_context(stream)->legacy_stream.blocker);
    return stream_marker(stream);
}

struct marker queue_blocker(CUstream stream)
{
    fall_behind(stream, queue_work(stream).ticket);
    return stream_marker(stream);
}

struct marker stream_marker(CUstream stream)
{
    CUcontext context = stream_context(stream);

    return is_legacy(stream) ? (struct marker){stream, context->blocking_queued, context->blocking_blocker}
                             : (struct marker){stream, stream->queued, stream->blocker};
}

void queue_wait(CUstream stream, struct marker marker)
{
    if (work_is_done(marker))
        return;
    advance(&stream->awaited, marker.ticket);
    fall_behind(stream, marker.blocker);
    if (is_blocking(stream))
        advance(&stream_context(stream)->legacy_stream.awaited, marker.ticket);
    queue_work(stream);
}

bool work_is_done(struct marker marker)
{
    if (marker.ticket <= done_everywhere)
        return true;
    CUcontext context = stream_context(marker.stream);
    return marker.ticket <= marker.stream->done || marker.ticket <= context->done ||
           (is_blocking(marker.stream) && marker.ticket <= context->blocking_done);
}

static void complete(struct marker marker)
{
    CUstream stream = marker.stream;
    CUcontext context = stream_context(stream);
    advance(&stream->done, marker.ticket);
    stream->polls = 0;
    if (is_legacy(stream))
        advance(&context->blocking_done, marker.ticket);
    else if (is_blocking(stream))
        advance(&context->legacy_stream.done, marker.ticket);
    // Finishing all that is as old as the awaited work is a valid schedule, and needs no graph.
    advance(&done_everywhere, stream->awaited < marker.ticket ? stream->awaited : marker.ticket);
}

CUresult poll_work(struct marker marker)
{
    TRY(stream_context(marker.stream)->sticky_error);
    if (!work_is_done(marker)) {
        if (kernel_hangs() || marker.stream->polls++ < NOT_READY_ANSWERS)
            return CUDA_ERROR_NOT_READY;
        complete(marker);
    }
    return host_function_is_due() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult wait_for_work(struct marker marker)
{
    wait_for_hung_kernel();
    complete(marker);
    wait_for_due_host_functions();
    return stream_context(marker.stream)->sticky_error;
}

CUresult wait_for_context(CUcontext context)
{
    wait_for_hung_kernel();
    context->done = last_ticket;
    wait_for_due_host_functions();
    return context->sticky_error;
}
