#include "preload/library/cublas/workspace.h"

#include "preload/library/hook.h"
#include "preload/ring/ring.h"
#include "preload/util/arena.h"
#include "preload/util/shared_map.h"

struct area {
    const void *start;
    size_t size;
};

/* To an area for each handle, which only the thread that uses the handle touches. None is ever freed. */
static struct shared_map areas = SHARED_MAP(1 << 16);

/* A framework sets the stream and the workspace before every product. */
static THREAD_LOCAL struct {
    const void *handle;
    struct area *area;
} recent;

SELDOM static struct area *look_up(const void *handle)
{
    struct area *area = NULL;

    if (!shared_map_get(&areas, (uintptr_t)handle, &area, sizeof area) &&
        (area = arena_allocate(sizeof *area)))
        shared_map_put(&areas, (uintptr_t)handle, &area, sizeof area);
    recent.handle = handle;
    return recent.area = area;
}

static struct area *area_of(const void *handle)
{
    return likely(recent.handle == handle) && likely(recent.area) ? recent.area : look_up(handle);
}

void workspace_add(struct operands *operands, const void *handle)
{
    const struct area *area = area_of(handle);

    if (likely(area))
        operands_add_bytes(operands, TRACE_OPERAND_WORKSPACE, WRITES | MAYBE, area->start, area->size);
}

HOT_CALL static int note(int status, const void *handle, struct area area)
{
    struct area *known = likely(status == 0) && likely(ring_is_open()) ? area_of(handle) : NULL;

    if (likely(known))
        *known = area;
    return status;
}

LIBRARY_HOOK(HOT_PATH int, cublasSetWorkspace_v2,
             (void *handle, void *workspace, size_t workspaceSizeInBytes))
{
    return note(LIBRARY_FORWARD(cublasSetWorkspace_v2, handle, workspace, workspaceSizeInBytes), handle,
                (struct area){workspace, workspaceSizeInBytes});
}

/* It goes back to the pool, even if the stream is the same. */
LIBRARY_HOOK(HOT_PATH int, cublasSetStream_v2, (void *handle, void *streamId))
{
    return note(LIBRARY_FORWARD(cublasSetStream_v2, handle, streamId), handle, (struct area){0});
}

/* Beforehand, since another thread may be given the same handle at once. */
LIBRARY_HOOK(int, cublasDestroy_v2, (void *handle))
{
    note(0, handle, (struct area){0});
    return LIBRARY_FORWARD(cublasDestroy_v2, handle);
}
