#include "preload/util/safe_read.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static bool read_through_proc(void *copy, const void *place, size_t size)
{
    int cancel_state = hold_cancellation();
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    bool whole = memory >= 0 && pread(memory, copy, size, (off_t)place) == (ssize_t)size;
    if (memory >= 0)
        close(memory);
    allow_cancellation(cancel_state);
    return whole;
}

/* A sandbox may refuse either way. */
bool safe_read(void *copy, const void *place, size_t size)
{
    struct iovec target = {copy, size}, source = {(void *)place, size};

    return process_vm_readv(getpid(), &target, 1, &source, 1, 0) == (ssize_t)size ||
           read_through_proc(copy, place, size);
}

void *safe_copy(const void *place, size_t size)
{
    void *copy = malloc(size);

    if (copy && safe_read(copy, place, size))
        return copy;
    free(copy);
    return NULL;
}
