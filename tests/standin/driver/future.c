#include "../future.h"
#include "driver.h"

ENTRY(cuStreamFutureWait, , FUTURE_VERSION, NEEDS_CONTEXT, (CUstream, stream), (int, one), (int, two),
      (int, three), (int, four), (int, five), (int, six), (int, seven))
{
    TRY(resolve_stream(&stream));
    bool intact = one == 1 && two == 2 && three == 3 && four == 4 && five == 5 && six == 6 && seven == 7;
    return intact ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuMemAlloc, _v3, FUTURE_VERSION, NEEDS_CONTEXT, (size_t, size), (unsigned long long, flags),
      (CUdeviceptr *, address))
{
    return flags == 0 ? allocate(address, size, MEMORY_DEVICE, current_context()) : CUDA_ERROR_INVALID_VALUE;
}
