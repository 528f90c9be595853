// Defines a runtime call: the exported symbol, lazy start-up, the last error and CUPTI's callbacks.
#ifndef STANDIN_RUNTIME_CALL_H
#define STANDIN_RUNTIME_CALL_H

#include "../signature.h"
#include "../tools.h"
#include "driver_table.h"

#include <cuda_runtime_api.h>

enum need {
    NEEDS_NOTHING,
    NEEDS_DRIVER,
    NEEDS_CONTEXT
};

struct call {
    const char *name;
    CUpti_CallbackId id;
    enum need need;
    bool per_thread;
    const void *parameters;
    uint32_t correlation_id; // 0 if nobody heard of the entry
    uint64_t correlation_data;
};

// The driver as the running call sees it: with the per-thread entry points in a _ptsz or _ptds call.
extern _Thread_local const struct driver_table *standin_driver;
extern _Thread_local cudaError_t standin_last_error;

cudaError_t standin_load_driver(void);
cudaError_t standin_enter(struct call *call);
cudaError_t standin_leave(struct call *call, cudaError_t status);

// Driver and runtime give a failure the same number.
#define DRIVER(name, ...) ((cudaError_t)standin_driver->name(__VA_ARGS__))

#define EXPORT_CALL(symbol, version, body, needed, is_per_thread, packed, ...)                               \
    EXPORT cudaError_t symbol(PARAMETERS(__VA_ARGS__))                                                       \
    {                                                                                                        \
        struct call call = {.name = #symbol,                                                                 \
                            .id = CUPTI_RUNTIME_TRACE_CBID_##symbol##_v##version,                            \
                            .need = (needed),                                                                \
                            .per_thread = (is_per_thread),                                                   \
                            .parameters = (packed)};                                                         \
        cudaError_t call_status = standin_enter(&call);                                                      \
        return standin_leave(&call,                                                                          \
                             call_status == cudaSuccess ? body(ARGUMENTS(__VA_ARGS__)) : call_status);       \
    }

// CUPTI's structure of the arguments, or NULL for a call that has none.
#define PACKED(type, ...) FIRST(__VA_OPT__((&(type){ARGUMENTS(__VA_ARGS__)}), ) NULL, )
#define FIRST(first, ...) first

// The function body follows the macro. `version` is the one in the call's CUPTI callback id.
#define CALL(name, version, need, ...)                                                                       \
    static cudaError_t name##_body(PARAMETERS(__VA_ARGS__));                                                 \
    EXPORT_CALL(name, version, name##_body, need, false, PACKED(name##_v##version##_params, __VA_ARGS__),    \
                __VA_ARGS__)                                                                                 \
    static cudaError_t name##_body(PARAMETERS(__VA_ARGS__))

// The same with a per-thread twin, whose parameters are laid out alike.
#define TWIN_CALLS(name, version, twin, twin_version, ...)                                                   \
    static cudaError_t name##_body(PARAMETERS(__VA_ARGS__));                                                 \
    EXPORT_CALL(name, version, name##_body, NEEDS_CONTEXT, false,                                            \
                PACKED(name##_v##version##_params, __VA_ARGS__), __VA_ARGS__)                                \
    EXPORT_CALL(name##twin, twin_version, name##_body, NEEDS_CONTEXT, true,                                  \
                PACKED(name##_v##version##_params, __VA_ARGS__), __VA_ARGS__)                                \
    static cudaError_t name##_body(PARAMETERS(__VA_ARGS__))

// A synchronous call and its Async form, both with twins. The body sees `stream` and `asynchronous`.
#define SYNC_AND_ASYNC_CALLS(name, version, ...)                                                             \
    static cudaError_t name##_either(PARAMETERS(__VA_ARGS__), cudaStream_t stream, bool asynchronous);       \
    TWIN_CALLS(name, version, _ptds, 7000, __VA_ARGS__)                                                      \
    {                                                                                                        \
        return name##_either(ARGUMENTS(__VA_ARGS__), NULL, false);                                           \
    }                                                                                                        \
    TWIN_CALLS(name##Async, version, _ptsz, 7000, __VA_ARGS__, (cudaStream_t, stream))                       \
    {                                                                                                        \
        return name##_either(ARGUMENTS(__VA_ARGS__), stream, true);                                          \
    }                                                                                                        \
    static cudaError_t name##_either(PARAMETERS(__VA_ARGS__), cudaStream_t stream, bool asynchronous)

// For such a body: the driver function or its Async form.
#define DRIVER_EITHER(name, ...)                                                                             \
    (asynchronous ? DRIVER(name##Async, __VA_ARGS__, stream) : DRIVER(name, __VA_ARGS__))

// device.c
cudaError_t standin_bind_context(void);
cudaError_t standin_primary_context(CUcontext *context, int device);

// registry.c
cudaError_t standin_find_kernel(CUkernel *kernel, const void *host_function);
cudaError_t standin_find_variable(CUdeviceptr *address, size_t *size, const void *host_variable);

#endif
