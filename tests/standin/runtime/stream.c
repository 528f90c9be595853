// Streams and events, whose handles are the driver's own.
#include "call.h"

CALL(cudaStreamCreate, 3020, NEEDS_CONTEXT, (cudaStream_t *, stream))
{
    return DRIVER(cuStreamCreate, stream, CU_STREAM_DEFAULT);
}

CALL(cudaStreamCreateWithFlags, 5000, NEEDS_CONTEXT, (cudaStream_t *, stream), (unsigned, flags))
{
    return DRIVER(cuStreamCreate, stream, flags);
}

CALL(cudaStreamCreateWithPriority, 5050, NEEDS_CONTEXT, (cudaStream_t *, stream), (unsigned, flags),
     (int, priority))
{
    return DRIVER(cuStreamCreateWithPriority, stream, flags, priority);
}

CALL(cudaStreamDestroy, 5050, NEEDS_CONTEXT, (cudaStream_t, stream))
{
    return DRIVER(cuStreamDestroy, stream);
}

TWIN_CALLS(cudaStreamQuery, 3020, _ptsz, 7000, (cudaStream_t, stream))
{
    return DRIVER(cuStreamQuery, stream);
}

TWIN_CALLS(cudaStreamSynchronize, 3020, _ptsz, 7000, (cudaStream_t, stream))
{
    return DRIVER(cuStreamSynchronize, stream);
}

TWIN_CALLS(cudaStreamWaitEvent, 3020, _ptsz, 7000, (cudaStream_t, stream), (cudaEvent_t, event),
           (unsigned, flags))
{
    return DRIVER(cuStreamWaitEvent, stream, event, flags);
}

TWIN_CALLS(cudaStreamGetFlags, 5050, _ptsz, 7000, (cudaStream_t, stream), (unsigned *, flags))
{
    return DRIVER(cuStreamGetFlags, stream, flags);
}

TWIN_CALLS(cudaStreamGetPriority, 5050, _ptsz, 7000, (cudaStream_t, stream), (int *, priority))
{
    return DRIVER(cuStreamGetPriority, stream, priority);
}

TWIN_CALLS(cudaStreamAddCallback, 5000, _ptsz, 7000, (cudaStream_t, stream), (cudaStreamCallback_t, callback),
           (void *, user_data), (unsigned, flags))
{
    return DRIVER(cuStreamAddCallback, stream, (CUstreamCallback)callback, user_data, flags);
}

TWIN_CALLS(cudaLaunchHostFunc, 10000, _ptsz, 10000, (cudaStream_t, stream), (cudaHostFn_t, function),
           (void *, user_data))
{
    return DRIVER(cuLaunchHostFunc, stream, function, user_data);
}

CALL(cudaEventCreate, 3020, NEEDS_CONTEXT, (cudaEvent_t *, event))
{
    return DRIVER(cuEventCreate, event, CU_EVENT_DEFAULT);
}

CALL(cudaEventCreateWithFlags, 3020, NEEDS_CONTEXT, (cudaEvent_t *, event), (unsigned, flags))
{
    return DRIVER(cuEventCreate, event, flags);
}

CALL(cudaEventDestroy, 3020, NEEDS_CONTEXT, (cudaEvent_t, event))
{
    return DRIVER(cuEventDestroy, event);
}

TWIN_CALLS(cudaEventRecord, 3020, _ptsz, 7000, (cudaEvent_t, event), (cudaStream_t, stream))
{
    return DRIVER(cuEventRecord, event, stream);
}

TWIN_CALLS(cudaEventRecordWithFlags, 11010, _ptsz, 11010, (cudaEvent_t, event), (cudaStream_t, stream),
           (unsigned, flags))
{
    return DRIVER(cuEventRecordWithFlags, event, stream, flags);
}

CALL(cudaEventQuery, 3020, NEEDS_CONTEXT, (cudaEvent_t, event))
{
    return DRIVER(cuEventQuery, event);
}

CALL(cudaEventSynchronize, 3020, NEEDS_CONTEXT, (cudaEvent_t, event))
{
    return DRIVER(cuEventSynchronize, event);
}

CALL(cudaEventElapsedTime, 12080, NEEDS_CONTEXT, (float *, milliseconds), (cudaEvent_t, start),
     (cudaEvent_t, end))
{
    return DRIVER(cuEventElapsedTime, milliseconds, start, end);
}
