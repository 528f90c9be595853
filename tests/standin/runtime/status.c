// Errors and versions.
#include "../errors.h"
#include "call.h"

static struct error_text describe(cudaError_t status)
{
    static const struct error_text runtime_only[] = {
        {(CUresult)cudaErrorInvalidPitchValue, NULL, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
        {(CUresult)cudaErrorInvalidSymbol, NULL, "cudaErrorInvalidSymbol", "invalid device symbol"},
        {(CUresult)cudaErrorInvalidMemcpyDirection, NULL, "cudaErrorInvalidMemcpyDirection",
         "invalid copy direction"},
        {(CUresult)cudaErrorInsufficientDriver, NULL, "cudaErrorInsufficientDriver",
         "CUDA driver is insufficient"},
    };
    for (size_t i = 0; i < COUNT_OF(runtime_only); i++)
        if (runtime_only[i].status == (CUresult)status)
            return runtime_only[i];
    const struct error_text *shared = find_error_text(status);
    return shared ? *shared
                  : (struct error_text){.runtime_name = "unrecognized error code",
                                        .description = "unrecognized error code"};
}

EXPORT const char *cudaGetErrorName(cudaError_t status)
{
    return describe(status).runtime_name;
}

EXPORT const char *cudaGetErrorString(cudaError_t status)
{
    return describe(status).description;
}

CALL(cudaPeekAtLastError, 3020, NEEDS_NOTHING)
{
    return standin_last_error;
}

CALL(cudaGetLastError, 3020, NEEDS_NOTHING)
{
    cudaError_t status = standin_last_error;
    standin_last_error = cudaSuccess;
    return status;
}

CALL(cudaRuntimeGetVersion, 3020, NEEDS_NOTHING, (int *, version))
{
    if (!version)
        return cudaErrorInvalidValue;
    *version = CUDART_VERSION;
    return cudaSuccess;
}

CALL(cudaDriverGetVersion, 3020, NEEDS_NOTHING, (int *, version))
{
    if (!version)
        return cudaErrorInvalidValue;
    *version = 0;
    return standin_driver->cuDriverGetVersion ? DRIVER(cuDriverGetVersion, version) : cudaSuccess;
}

TWIN_CALLS(cudaGetDriverEntryPointByVersion, 12050, _ptsz, 12050, (const char *, name), (void **, address),
           (unsigned, version), (unsigned long long, flags),
           (enum cudaDriverEntryPointQueryResult *, outcome))
{
    return DRIVER(cuGetProcAddress, name, address, version, flags, (CUdriverProcAddressQueryResult *)outcome);
}
