/* Compiles only if the recorder's declarations match NVTX's own headers. */
#include "preload/nvtx/nvtx_abi.h"

#include "tests/support/abi.h"

#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#define SAME_CALLBACK(module, index, name, function)                                                         \
    SAME(MODULE_##module, NVTX_CB_MODULE_##module);                                                          \
    SAME(index, NVTX_CBID_##module##_##name);
NVTX_CALLBACKS(SAME_CALLBACK)

SAME(CALLBACKS_TABLE, NVTX_ETID_CALLBACKS);
SAME(MESSAGE_ASCII, NVTX_MESSAGE_TYPE_ASCII);
SAME(MESSAGE_WIDE, NVTX_MESSAGE_TYPE_UNICODE);
SAME(MESSAGE_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);
SAME(RESOURCE_THREAD, NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE);
SAME(RESOURCE_PTHREAD, NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX);
SAME(RESOURCE_DRIVER_STREAM, NVTX_RESOURCE_TYPE_CUDA_STREAM);
SAME(RESOURCE_RUNTIME_STREAM, NVTX_RESOURCE_TYPE_CUDART_STREAM);
SAME(sizeof(struct nvtx_callbacks), sizeof(NvtxExportTableCallbacks));
SAME(sizeof(struct nvtx_event), sizeof(nvtxEventAttributes_t));
SAME(sizeof(struct nvtx_resource), sizeof(nvtxResourceAttributes_t));
SAME_PLACE(nvtx_callbacks, get_places, NvtxExportTableCallbacks, GetModuleFunctionTable);
SAME_PLACE(nvtx_event, size, nvtxEventAttributes_t, size);
SAME_PLACE(nvtx_event, message.type, nvtxEventAttributes_t, messageType);
SAME_PLACE(nvtx_event, message.value, nvtxEventAttributes_t, message);
SAME_PLACE(nvtx_resource, size, nvtxResourceAttributes_t, size);
SAME_PLACE(nvtx_resource, type, nvtxResourceAttributes_t, identifierType);
SAME_PLACE(nvtx_resource, identifier, nvtxResourceAttributes_t, identifier);
SAME_PLACE(nvtx_resource, message.type, nvtxResourceAttributes_t, messageType);
SAME_PLACE(nvtx_resource, message.value, nvtxResourceAttributes_t, message);
