#include "preload/exact/kernels/kept_streams.h"

#include "preload/cuda/driver.h"
#include "preload/ring/ring.h"

enum {
    KEPT_STREAMS = 8
};

static CUstream kept[KEPT_STREAMS];
static unsigned count;

static void replace(CUstream *place, CUstream stream)
{
    CUstream oldest = __atomic_exchange_n(place, stream, __ATOMIC_ACQ_REL);

    if (oldest)
        driver()->cuStreamDestroy_v2(oldest);
}

/* A stream that is destroyed twice then really goes. */
static bool forget(CUstream stream)
{
    for (size_t i = 0; i < KEPT_STREAMS; i++)
        if (__atomic_compare_exchange_n(&kept[i], &(CUstream){stream}, NULL, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return true;
    return false;
}

bool kept_streams_take(const struct call *call)
{
    CUstream stream = pointer_argument(call, STREAM);
    CUstreamCaptureStatus status;

    if (!call->record || !ring_is_open() || !driver()->cuStreamDestroy_v2)
        return false;
    for (size_t i = 0; op_may_end_context(call->encoder->op) && i < KEPT_STREAMS; i++)
        replace(&kept[i], NULL);
    if (call->encoder->op != TRACE_OP_STREAM_DESTROY || (uintptr_t)stream <= TRACE_STREAM_PER_THREAD ||
        forget(stream) || !driver_answers(cuStreamIsCapturing, stream, &status) ||
        status != CU_STREAM_CAPTURE_STATUS_NONE)
        return false;
    replace(&kept[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % KEPT_STREAMS], stream);
    return true;
}
