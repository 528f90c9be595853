// Primary and created contexts, each thread's stack of them, and peer access.
#include "driver.h"

#include <errno.h>

enum {
    MAX_STACK_DEPTH = 64
};

POOL(contexts, struct CUctx_st, MAX_CONTEXTS);
static CUcontext primaries[MAX_DEVICES];
static unsigned long long last_context_id;
static _Thread_local CUcontext stack[MAX_STACK_DEPTH];
static _Thread_local size_t depth;

CUcontext current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

CUresult check_context(CUcontext context)
{
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    bool usable = pool_holds(&contexts, context) && (!context->primary || context->retains > 0);
    return usable ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

size_t context_index(CUcontext context)
{
    return context - contexts_slots;
}

static uint64_t peer_bit(CUcontext context)
{
    return (uint64_t)1 << context_index(context);
}

bool context_reaches(CUcontext context, const struct allocation *allocation)
{
    return allocation->kind != MEMORY_DEVICE || allocation->context->device == context->device ||
           (context->peers & peer_bit(allocation->context));
}

static CUresult new_context(CUcontext *created, CUdevice device)
{
    CUcontext context = pool_take(&contexts, NULL);
    if (!context)
        return CUDA_ERROR_OUT_OF_MEMORY;
    context->device = device;
    context->id = ++last_context_id;
    context->legacy_stream.slot.owner = context;
    *created = context;
    return CUDA_SUCCESS;
}

static void reset_context(CUcontext context)
{
    wait_for_context(context);
    release_modules(context);
    release_events(context);
    release_streams(context);
    release_allocations(context);
    for (size_t i = 0; i < contexts.used; i++)
        contexts_slots[i].peers &= ~peer_bit(context);
    context->peers = 0;
    context->sticky_error = CUDA_SUCCESS;
    context->id = ++last_context_id;
}

static CUresult push_context(CUcontext context)
{
    if (!pool_holds(&contexts, context))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (depth == MAX_STACK_DEPTH)
        return CUDA_ERROR_OUT_OF_MEMORY;
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

static CUresult create_context(CUcontext *context, CUdevice device)
{
    if (!context)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(check_device(device));
    TRY(new_context(context, device));
    return push_context(*context);
}

// For the calls where NULL stands for the current context.
static CUresult resolve_context(CUcontext *context)
{
    if (!*context)
        *context = current_context();
    return check_context(*context);
}

ENTRY(cuDevicePrimaryCtxRetain, , 7000, NEEDS_INIT, (CUcontext *, context), (CUdevice, device))
{
    TRY(check_device(device));
    if (!primaries[device])
        TRY(new_context(&primaries[device], device));
    primaries[device]->primary = true;
    TRY(ANSWER(context, primaries[device]));
    primaries[device]->retains++;
    return CUDA_SUCCESS;
}

ENTRY(cuDevicePrimaryCtxRelease, _v2, 11000, NEEDS_INIT, (CUdevice, device))
{
    TRY(check_device(device));
    if (check_context(primaries[device]) != CUDA_SUCCESS)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--primaries[device]->retains == 0)
        reset_context(primaries[device]);
    return CUDA_SUCCESS;
}

ENTRY(cuDevicePrimaryCtxReset, _v2, 11000, NEEDS_INIT, (CUdevice, device))
{
    TRY(check_device(device));
    if (primaries[device])
        reset_context(primaries[device]);
    return CUDA_SUCCESS;
}

ENTRY(cuDevicePrimaryCtxSetFlags, _v2, 11000, NEEDS_INIT, (CUdevice, device), (unsigned, flags))
{
    return check_device(device);
}

ENTRY(cuDevicePrimaryCtxGetState, , 7000, NEEDS_INIT, (CUdevice, device), (unsigned *, flags),
      (int *, active))
{
    TRY(check_device(device));
    TRY(ANSWER(flags, 0));
    return ANSWER(active, check_context(primaries[device]) == CUDA_SUCCESS);
}

ENTRY(cuCtxCreate, _v2, 3020, NEEDS_INIT, (CUcontext *, context), (unsigned, flags), (CUdevice, device))
{
    return create_context(context, device);
}

ENTRY(cuCtxCreate, _v3, 11040, NEEDS_INIT, (CUcontext *, context), (CUexecAffinityParam *, affinities),
      (int, affinity_count), (unsigned, flags), (CUdevice, device))
{
    return create_context(context, device);
}

ENTRY(cuCtxCreate, _v4, 12050, NEEDS_INIT, (CUcontext *, context), (CUctxCreateParams *, options),
      (unsigned, flags), (CUdevice, device))
{
    return create_context(context, device);
}

ENTRY(cuCtxDestroy, _v2, 4000, NEEDS_INIT, (CUcontext, context))
{
    if (!pool_holds(&contexts, context) || context->primary)
        return CUDA_ERROR_INVALID_CONTEXT;
    reset_context(context);
    pool_release(&contexts, context);
    if (current_context() == context)
        depth--;
    return CUDA_SUCCESS;
}

ENTRY(cuCtxPushCurrent, _v2, 4000, NEEDS_INIT, (CUcontext, context))
{
    return push_context(context);
}

ENTRY(cuCtxPopCurrent, _v2, 4000, NEEDS_INIT, (CUcontext *, popped))
{
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (popped)
        *popped = current_context();
    depth--;
    return CUDA_SUCCESS;
}

ENTRY(cuCtxSetCurrent, , 4000, NEEDS_INIT, (CUcontext, context))
{
    if (context && !pool_holds(&contexts, context))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (depth > 0)
        depth--;
    return context ? push_context(context) : CUDA_SUCCESS;
}

// Takes no lock, since it precedes every runtime call.
ENTRY(cuCtxGetCurrent, , 4000, NEEDS_NOTHING, (CUcontext *, context))
{
    // As a profiler's callback may.
    if (setting("STANDIN_CONTEXT_QUERY_SETS_ERRNO", 0))
        errno = EAGAIN;
    return device_count ? ANSWER(context, current_context()) : CUDA_ERROR_NOT_INITIALIZED;
}

ENTRY(cuCtxGetDevice, , 2000, NEEDS_CONTEXT, (CUdevice *, device))
{
    return ANSWER(device, current_context()->device);
}

ENTRY(cuCtxGetDevice, _v2, 13000, NEEDS_INIT, (CUdevice *, device), (CUcontext, context))
{
    TRY(resolve_context(&context));
    return ANSWER(device, context->device);
}

ENTRY(cuCtxGetId, , 12000, NEEDS_INIT, (CUcontext, context), (unsigned long long *, id))
{
    TRY(resolve_context(&context));
    return ANSWER(id, context->id);
}

ENTRY(cuCtxSynchronize, , 2000, NEEDS_CONTEXT)
{
    return wait_for_context(current_context());
}

ENTRY(cuCtxSynchronize, _v2, 13000, NEEDS_INIT, (CUcontext, context))
{
    TRY(resolve_context(&context));
    return wait_for_context(context);
}

ENTRY(cuCtxEnablePeerAccess, , 4000, NEEDS_CONTEXT, (CUcontext, peer), (unsigned, flags))
{
    CUcontext context = current_context();
    TRY(check_context(peer));
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (peer->device == context->device)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (context->peers & peer_bit(peer))
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    context->peers |= peer_bit(peer);
    return CUDA_SUCCESS;
}

ENTRY(cuCtxDisablePeerAccess, , 4000, NEEDS_CONTEXT, (CUcontext, peer))
{
    TRY(check_context(peer));
    if (!(current_context()->peers & peer_bit(peer)))
        return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    current_context()->peers &= ~peer_bit(peer);
    return CUDA_SUCCESS;
}
