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

static bool is_kept(CUstream stream)
{
    for (size_t i = 0; i < KEPT_STREAMS; i++)
        if (load_relaxed(&kept[i]) == stream)
            return true;
    return false;
}

bool kept_streams_answer(const struct call *call, int *result)
{
    CUstream stream = pointer_argument(call, STREAM);
    CUstreamCaptureStatus status;

    if (!call->record || !ring_is_open() || !driver()->cuStreamDestroy_v2)
        return false;
    for (size_t i = 0; op_may_end_context(call->encoder->op) && i < KEPT_STREAMS; i++)
        replace(&kept[i], NULL);
    if ((uintptr_t)stream <= TRACE_STREAM_PER_THREAD)
        return false;
    *result = is_kept(stream) ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
    if (*result)
        return true;
    if (call->encoder->op != TRACE_OP_STREAM_DESTROY ||
        !driver_answers(cuStreamIsCapturing, stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE)
        return false;
    replace(&kept[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % KEPT_STREAMS], stream);
    return true;
}
