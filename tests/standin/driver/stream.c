#include "driver.h"

#include <stdlib.h>

POOL(streams, struct CUstream_st, 1 << 16);

// Never freed, since events can refer to one after its thread has gone.
static _Thread_local CUstream per_thread_streams[MAX_CONTEXTS];

static CUresult find_per_thread_stream(CUstream *stream)
{
    CUstream *own = &per_thread_streams[context_index(current_context())];
    if (!*own)
        *own = calloc(1, sizeof **own);
    if (!*own)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*own)->slot.owner = current_context();
    *stream = *own;
    return CUDA_SUCCESS;
}

// Turns the program's handle, which may name a default stream, into a live stream.
CUresult resolve_stream(CUstream *stream)
{
    if (*stream == CU_STREAM_PER_THREAD || (!*stream && called_per_thread))
        return find_per_thread_stream(stream);
    if (*stream == CU_STREAM_LEGACY || !*stream) {
        *stream = &current_context()->legacy_stream;
        return CUDA_SUCCESS;
    }
    return pool_holds(&streams, *stream) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

void release_streams(CUcontext context)
{
    pool_release_owned(&streams, context);
}

static CUresult create_stream(CUstream *created, unsigned flags, int priority)
{
    if (!created || flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    CUstream stream = pool_take(&streams, current_context());
    if (!stream)
        return CUDA_ERROR_OUT_OF_MEMORY;
    stream->flags = flags;
    stream->priority = priority;
    // Events of the slot's previous stream must not turn back to "not ready".
    stream->done = newest_ticket();
    *created = stream;
    return CUDA_SUCCESS;
}

ENTRY(cuStreamCreate, , 2000, NEEDS_CONTEXT, (CUstream *, stream), (unsigned, flags))
{
    return create_stream(stream, flags, 0);
}

ENTRY(cuStreamCreateWithPriority, , 5050, NEEDS_CONTEXT, (CUstream *, stream), (unsigned, flags),
      (int, priority))
{
    return create_stream(stream, flags, priority);
}

ENTRY(cuStreamDestroy, _v2, 4000, NEEDS_CONTEXT, (CUstream, stream))
{
    if (!pool_holds(&streams, stream))
        return CUDA_ERROR_INVALID_HANDLE;
    pool_release(&streams, stream);
    return CUDA_SUCCESS;
}

TWIN_ENTRIES(cuStreamQuery, , _ptsz, 2000, (CUstream, stream))
{
    TRY(resolve_stream(&stream));
    return poll_work(stream_marker(stream));
}

TWIN_ENTRIES(cuStreamSynchronize, , _ptsz, 2000, (CUstream, stream))
{
    TRY(resolve_stream(&stream));
    stream->capture_is_invalidated = stream->capture;
    return stream->capture ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : wait_for_work(stream_marker(stream));
}

TWIN_ENTRIES(cuStreamGetFlags, , _ptsz, 5050, (CUstream, stream), (unsigned *, flags))
{
    TRY(resolve_stream(&stream));
    return ANSWER(flags, stream->flags);
}

TWIN_ENTRIES(cuStreamGetPriority, , _ptsz, 5050, (CUstream, stream), (int *, priority))
{
    TRY(resolve_stream(&stream));
    return ANSWER(priority, stream->priority);
}

TWIN_ENTRIES(cuStreamGetCtx, , _ptsz, 9020, (CUstream, stream), (CUcontext *, context))
{
    TRY(resolve_stream(&stream));
    return ANSWER(context, stream_context(stream));
}

TWIN_ENTRIES(cuStreamGetId, , _ptsz, 12000, (CUstream, stream), (unsigned long long *, id))
{
    static unsigned long long last_id;

    TRY(resolve_stream(&stream));
    if (!stream->id)
        stream->id = ++last_id;
    return ANSWER(id, stream->id);
}

ENTRY(cuThreadExchangeStreamCaptureMode, , 10010, NEEDS_INIT, (CUstreamCaptureMode *, mode))
{
    static _Thread_local CUstreamCaptureMode current;
    CUstreamCaptureMode before = current;

    if (mode)
        current = *mode;
    return ANSWER(mode, before);
}
