#include "preload/library/cublas/workspace.h"

#include "preload/library/hook.h"
#include "preload/ring/ring.h"
#include "preload/util/shared_map.h"

struct area {
    const void *start;
    size_t size;
};

static struct shared_map workspaces = SHARED_MAP(1 << 16);

void workspace_add(struct operands *operands, const void *handle)
{
    struct area area;

    if (shared_map_get(&workspaces, (uintptr_t)handle, &area, sizeof area))
        operands_add_bytes(operands, TRACE_OPERAND_WORKSPACE, WRITES | MAYBE, area.start, area.size);
}

static int note(int status, const void *handle, struct area area)
{
    if (status == 0 && ring_is_open())
        shared_map_put(&workspaces, (uintptr_t)handle, &area, sizeof area);
    return status;
}

LIBRARY_HOOK(int, cublasSetWorkspace_v2, (void *handle, void *workspace, size_t workspaceSizeInBytes))
{
    return note(LIBRARY_FORWARD(cublasSetWorkspace_v2, handle, workspace, workspaceSizeInBytes), handle,
                (struct area){workspace, workspaceSizeInBytes});
}

/* It goes back to the pool, even if the stream is the same. */
LIBRARY_HOOK(int, cublasSetStream_v2, (void *handle, void *streamId))
{
    return note(LIBRARY_FORWARD(cublasSetStream_v2, handle, streamId), handle, (struct area){0});
}

/* Beforehand, since another thread may be given the same handle at once. */
LIBRARY_HOOK(int, cublasDestroy_v2, (void *handle))
{
    if (ring_is_open())
        shared_map_remove(&workspaces, (uintptr_t)handle);
    return LIBRARY_FORWARD(cublasDestroy_v2, handle);
}
