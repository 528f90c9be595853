/* Compiles only if the recorder's declarations match the Sanitizer API's own headers. */
#include "preload/exact/kernels/sanitizer_abi.h"

#include "tests/support/abi.h"

#include <cupti_runtime_cbid.h>
#include <sanitizer.h>

SAME(DOMAIN_RUNTIME, SANITIZER_CB_DOMAIN_RUNTIME_API);
SAME(DOMAIN_RESOURCE, SANITIZER_CB_DOMAIN_RESOURCE);
SAME(DOMAIN_LAUNCH, SANITIZER_CB_DOMAIN_LAUNCH);
SAME(DOMAIN_GRAPHS, SANITIZER_CB_DOMAIN_GRAPHS);
SAME(RESOURCE_CONTEXT_ENDING, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
SAME(RESOURCE_MODULE_LOADED, SANITIZER_CBID_RESOURCE_MODULE_LOADED);
SAME(RESOURCE_MODULE_UNLOADING, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
SAME(LAUNCH_BEGINNING, SANITIZER_CBID_LAUNCH_BEGIN);
SAME(GRAPHS_NODE_BEGINNING, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN);
SAME(INSTRUCTION_GLOBAL_ACCESS, SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS);
SAME(INSTRUCTION_ASYNC_COPY, SANITIZER_INSTRUCTION_MEMCPY_ASYNC);
SAME(INSTRUCTION_BULK_LOAD, SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED);
SAME(INSTRUCTION_BULK_STORE, SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL);
SAME(INSTRUCTION_BULK_REDUCTION, SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL);
SAME(CUPTI_RUNTIME_TRACE_CBID_cudaSetDevice_v3020, SANITIZER_CBID_RUNTIME_API_cudaSetDevice);
SAME(CUPTI_RUNTIME_TRACE_CBID_cudaMemset2DAsync_ptsz_v7000,
     SANITIZER_CBID_RUNTIME_API_cudaMemset2DAsync_ptsz);
SAME(1, SANITIZER_API_EXIT);
SAME_PLACE(tool_call, name, Sanitizer_CallbackData, functionName);
SAME_PLACE(tool_call, arguments, Sanitizer_CallbackData, functionParams);
SAME_PLACE(tool_call, result, Sanitizer_CallbackData, functionReturnValue);
SAME_PLACE(tool_module, module, Sanitizer_ResourceModuleData, module);
SAME_PLACE(tool_module, size, Sanitizer_ResourceModuleData, cubinSize);
SAME_PLACE(tool_module, cubin, Sanitizer_ResourceModuleData, pCubin);
SAME_PLACE(tool_launch, stream_handle, Sanitizer_LaunchData, hStream);
SAME_PLACE(tool_launch, module, Sanitizer_LaunchData, module);
SAME_PLACE(tool_launch, function, Sanitizer_LaunchData, function);
SAME_PLACE(tool_launch, name, Sanitizer_LaunchData, functionName);
SAME_PLACE(tool_launch, grid_id, Sanitizer_LaunchData, gridId);
SAME_PLACE(tool_launch, launch_handle, Sanitizer_LaunchData, hLaunch);
SAME_PLACE(tool_node, node, Sanitizer_GraphNodeLaunchData, node);
SAME_PLACE(tool_node, type, Sanitizer_GraphNodeLaunchData, nodeType);
SAME_PLACE(tool_node, launch, Sanitizer_GraphNodeLaunchData, launchData);
