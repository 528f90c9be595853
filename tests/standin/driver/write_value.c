// Values that streams write to memory. One lands at once, unless a hung kernel or a host function is ahead of
// it, and never after a fault.
#include "driver.h"

#include <stdlib.h>

struct write {
    uint64_t *place, value;
    ticket_t blocker;
    struct write *next;
};

static struct write *held, **end_of_held = &held;

static bool is_blocked(ticket_t blocker)
{
    return kernel_blocks(blocker) || host_function_blocks(blocker);
}

void release_writes(void)
{
    for (end_of_held = &held; *end_of_held;) {
        struct write *write = *end_of_held;

        if (is_blocked(write->blocker)) {
            end_of_held = &write->next;
            continue;
        }
        __atomic_store_n(write->place, write->value, __ATOMIC_RELEASE);
        *end_of_held = write->next;
        free(write);
    }
}

TWIN_ENTRIES(cuStreamWriteValue64, _v2, _ptsz, 11070, (CUstream, stream), (CUdeviceptr, address),
             (cuuint64_t, value), (unsigned, flags))
{
    TRY(resolve_stream(&stream));
    if (!allocation_covers(find_allocation(address), address, sizeof value))
        return CUDA_ERROR_INVALID_VALUE;
    if (stream_context(stream)->sticky_error)
        return CUDA_SUCCESS;

    struct write *write = malloc(sizeof *write);
    if (!write)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *write = (struct write){(uint64_t *)address, value, stream_marker(stream).blocker, NULL};
    *end_of_held = write;
    release_writes();
    return CUDA_SUCCESS;
}
