/* Another tool's preloaded library. */
#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

CUresult cuMemsetD8(CUdeviceptr target, unsigned char value, size_t count)
{
    int errno_at_entry = errno;
    __typeof__(&cuMemsetD8) next = dlsym(RTLD_NEXT, "cuMemsetD8_v2");
    CUresult result = next(target, value, count);

    printf("interposed with errno %d\n", errno_at_entry);
    errno = EXDEV;
    return result;
}
