/*
 * The part of the Sanitizer API's binary interface that the recorder uses. Many toolkits come
 * without its headers; tests/sanitizer_abi.c checks this file against them.
 */
#ifndef PRELOAD_EXACT_KERNELS_SANITIZER_ABI_H
#define PRELOAD_EXACT_KERNELS_SANITIZER_ABI_H

#include <cuda.h>
#include <stdint.h>

enum tool_domain {
    DOMAIN_RUNTIME = 2,
    DOMAIN_RESOURCE = 3,
    DOMAIN_LAUNCH = 5,
    DOMAIN_GRAPHS = 10
};

enum tool_callback {
    RESOURCE_CONTEXT_ENDING = 4,
    RESOURCE_MODULE_LOADED = 9,
    RESOURCE_MODULE_UNLOADING = 10,
    LAUNCH_BEGINNING = 1,
    GRAPHS_NODE_BEGINNING = 4,
};

enum tool_instruction {
    INSTRUCTION_GLOBAL_ACCESS = 3,
    INSTRUCTION_ASYNC_COPY = 14,
    INSTRUCTION_BULK_LOAD = 30,
    INSTRUCTION_BULK_STORE = 35,
    INSTRUCTION_BULK_REDUCTION = 37,
};

/* Each is the start of a longer structure. */
struct tool_call {
    int is_exit;
    const char *name;
    const void *arguments;
    const int *result;
};

struct tool_module {
    CUcontext context;
    CUmodule module;
    size_t size;
    const unsigned char *cubin;
};

struct tool_launch {
    CUcontext context;
    CUstream stream;
    void *stream_handle;
    CUmodule module;
    CUfunction function;
    const char *name;
    uint32_t dimensions[9];
    uint64_t grid_id;
    void *launch_handle;
};

struct tool_node {
    CUgraphExec graph;
    uint32_t launch_id;
    CUgraphNode node;
    CUgraphNodeType type;
    struct tool_launch launch;
};

typedef void tool_callback_function(void *data, enum tool_domain domain, uint32_t id, const void *details);

/* Each returns 0 on success. */
struct tool_functions {
    int (*sanitizerSubscribe)(void **subscriber, tool_callback_function *callback, void *data);
    int (*sanitizerUnsubscribe)(void *subscriber);
    int (*sanitizerEnableCallback)(uint32_t on, void *subscriber, enum tool_domain domain, uint32_t id);
    int (*sanitizerAddPatches)(const void *image, CUcontext context);
    int (*sanitizerPatchInstructions)(enum tool_instruction instruction, CUmodule module, const char *patch);
    int (*sanitizerPatchModule)(CUmodule module);
    int (*sanitizerSetLaunchCallbackData)(void *launch, CUfunction function, void *stream, const void *data);
};

#endif
