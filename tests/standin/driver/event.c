#include "driver.h"

#undef cuEventElapsedTime

#define MILLISECONDS_PER_TICKET 0.001F

struct CUevent_st {
    struct slot slot; // owned by its context
    unsigned flags;
    struct marker marker; // has no stream until the first record
};

POOL(events, struct CUevent_st, 1 << 18);

static CUresult check_event(CUevent event)
{
    return pool_holds(&events, event) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

void release_events(CUcontext context)
{
    pool_release_owned(&events, context);
}

static CUresult record(CUevent event, CUstream stream)
{
    TRY(check_event(event));
    TRY(resolve_stream(&stream));
    if (event->slot.owner != stream_context(stream))
        return CUDA_ERROR_INVALID_HANDLE;
    event->marker = stream_marker(stream);
    return CUDA_SUCCESS;
}

static CUresult check_timed(CUevent event)
{
    TRY(check_event(event));
    if (!event->marker.stream || (event->flags & CU_EVENT_DISABLE_TIMING))
        return CUDA_ERROR_INVALID_HANDLE;
    return poll_work(event->marker);
}

static CUresult elapsed_time(float *milliseconds, CUevent start, CUevent end)
{
    TRY(check_timed(start));
    TRY(check_timed(end));
    if (start->slot.owner != end->slot.owner)
        return CUDA_ERROR_INVALID_HANDLE;
    return ANSWER(milliseconds,
                  (float)(int64_t)(end->marker.ticket - start->marker.ticket) * MILLISECONDS_PER_TICKET);
}

CUresult create_event(CUevent *event, unsigned flags)
{
    if (!event || flags > (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS))
        return CUDA_ERROR_INVALID_VALUE;
    *event = pool_take(&events, current_context());
    if (!*event)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

ENTRY(cuEventCreate, , 2000, NEEDS_CONTEXT, (CUevent *, event), (unsigned, flags))
{
    return create_event(event, flags);
}

ENTRY(cuEventDestroy, _v2, 4000, NEEDS_CONTEXT, (CUevent, event))
{
    TRY(check_event(event));
    pool_release(&events, event);
    return CUDA_SUCCESS;
}

TWIN_ENTRIES(cuEventRecord, , _ptsz, 2000, (CUevent, event), (CUstream, stream))
{
    return record(event, stream);
}

TWIN_ENTRIES(cuEventRecordWithFlags, , _ptsz, 11010, (CUevent, event), (CUstream, stream), (unsigned, flags))
{
    return record(event, stream);
}

ENTRY(cuEventQuery, , 2000, NEEDS_CONTEXT, (CUevent, event))
{
    TRY(check_event(event));
    return event->marker.stream ? poll_work(event->marker) : CUDA_SUCCESS;
}

ENTRY(cuEventSynchronize, , 2000, NEEDS_CONTEXT, (CUevent, event))
{
    TRY(check_event(event));
    return event->marker.stream ? wait_for_work(event->marker) : CUDA_SUCCESS;
}

TWIN_ENTRIES(cuStreamWaitEvent, , _ptsz, 3020, (CUstream, stream), (CUevent, event), (unsigned, flags))
{
    TRY(check_event(event));
    TRY(resolve_stream(&stream));
    if (event->marker.stream)
        queue_wait(stream, event->marker);
    return CUDA_SUCCESS;
}

ENTRY(cuEventElapsedTime, , 2000, NEEDS_CONTEXT, (float *, milliseconds), (CUevent, start), (CUevent, end))
{
    return elapsed_time(milliseconds, start, end);
}

ENTRY(cuEventElapsedTime, _v2, 12080, NEEDS_CONTEXT, (float *, milliseconds), (CUevent, start),
      (CUevent, end))
{
    return elapsed_time(milliseconds, start, end);
}
