// Handles for other processes. What one opens is its own: only the handle's bytes are shared.
#include "driver.h"

#include <string.h>
#include <unistd.h>

struct handle_contents {
    unsigned long long process, object, size;
};

static CUresult fill_handle(char *bytes, unsigned long long object, size_t size)
{
    struct handle_contents contents = {getpid(), object, size};

    if (!bytes)
        return CUDA_ERROR_INVALID_VALUE;
    memset(bytes, 0, CU_IPC_HANDLE_SIZE);
    memcpy(bytes + CU_IPC_HANDLE_SIZE - sizeof contents, &contents, sizeof contents);
    return CUDA_SUCCESS;
}

ENTRY(cuIpcGetMemHandle, , 4010, NEEDS_CONTEXT, (CUipcMemHandle *, handle), (CUdeviceptr, address))
{
    const struct allocation *allocation = find_allocation(address);

    return allocation ? fill_handle((char *)handle, allocation->id, allocation->size)
                      : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuIpcOpenMemHandle, _v2, 11000, NEEDS_CONTEXT, (CUdeviceptr *, start), (CUipcMemHandle, handle),
      (unsigned, flags))
{
    struct handle_contents contents;

    memcpy(&contents, handle.reserved + CU_IPC_HANDLE_SIZE - sizeof contents, sizeof contents);
    return allocate(start, contents.size, MEMORY_DEVICE, current_context());
}

ENTRY(cuIpcGetEventHandle, , 4010, NEEDS_CONTEXT, (CUipcEventHandle *, handle), (CUevent, event))
{
    return fill_handle((char *)handle, (uintptr_t)event, 0);
}

ENTRY(cuIpcOpenEventHandle, , 4010, NEEDS_CONTEXT, (CUevent *, event), (CUipcEventHandle, handle))
{
    return create_event(event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
}
