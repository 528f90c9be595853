// The statuses that the stand-in gives: driver name, runtime name, description. Both share one number.
#ifndef STANDIN_ERRORS_H
#define STANDIN_ERRORS_H

#include "signature.h"

#include <cuda.h>

struct error_text {
    CUresult status;
    const char *driver_name, *runtime_name, *description;
};

#define ERROR_TEXT(driver, runtime, description)                                                             \
    {                                                                                                        \
        CUDA_ERROR_##driver, "CUDA_ERROR_" #driver, "cudaError" #runtime, description                        \
    }

static inline const struct error_text *find_error_text(int status)
{
    static const struct error_text texts[] = {
        {CUDA_SUCCESS, "CUDA_SUCCESS", "cudaSuccess", "no error"},
        ERROR_TEXT(INVALID_VALUE, InvalidValue, "invalid argument"),
        ERROR_TEXT(OUT_OF_MEMORY, MemoryAllocation, "out of memory"),
        ERROR_TEXT(NOT_INITIALIZED, InitializationError, "initialization error"),
        ERROR_TEXT(NO_DEVICE, NoDevice, "no CUDA-capable device is detected"),
        ERROR_TEXT(INVALID_DEVICE, InvalidDevice, "invalid device ordinal"),
        ERROR_TEXT(INVALID_IMAGE, InvalidKernelImage, "device kernel image is invalid"),
        ERROR_TEXT(INVALID_CONTEXT, DeviceUninitialized, "invalid device context"),
        ERROR_TEXT(NO_BINARY_FOR_GPU, NoKernelImageForDevice, "no kernel image is available"),
        ERROR_TEXT(PEER_ACCESS_UNSUPPORTED, PeerAccessUnsupported, "peer access is not supported"),
        ERROR_TEXT(FILE_NOT_FOUND, FileNotFound, "file not found"),
        ERROR_TEXT(INVALID_HANDLE, InvalidResourceHandle, "invalid resource handle"),
        ERROR_TEXT(NOT_FOUND, SymbolNotFound, "named symbol not found"),
        ERROR_TEXT(NOT_READY, NotReady, "device not ready"),
        ERROR_TEXT(ILLEGAL_ADDRESS, IllegalAddress, "an illegal memory access was encountered"),
        ERROR_TEXT(ASSERT, Assert, "device-side assert triggered"),
        ERROR_TEXT(MISALIGNED_ADDRESS, MisalignedAddress, "misaligned address"),
        ERROR_TEXT(PEER_ACCESS_ALREADY_ENABLED, PeerAccessAlreadyEnabled, "peer access is already enabled"),
        ERROR_TEXT(PEER_ACCESS_NOT_ENABLED, PeerAccessNotEnabled, "peer access has not been enabled"),
        ERROR_TEXT(CONTEXT_IS_DESTROYED, ContextIsDestroyed, "context is destroyed"),
        ERROR_TEXT(HOST_MEMORY_ALREADY_REGISTERED, HostMemoryAlreadyRegistered, "memory is already mapped"),
        ERROR_TEXT(HOST_MEMORY_NOT_REGISTERED, HostMemoryNotRegistered, "memory is not registered"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if ((int)texts[i].status == status)
            return &texts[i];
    return NULL;
}

#endif
