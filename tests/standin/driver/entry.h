// Defines a driver entry point: the exported symbol, its cuGetProcAddress row and its locking.
#ifndef STANDIN_DRIVER_ENTRY_H
#define STANDIN_DRIVER_ENTRY_H

#include "../signature.h"

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>

// All but NEEDS_NOTHING run under driver_lock.
enum need {
    NEEDS_NOTHING,
    NEEDS_INIT,
    NEEDS_CONTEXT
};

struct entry {
    const char *base_name;
    int version;
    bool per_thread;
    void *address;
};

extern pthread_mutex_t driver_lock;
// Whether the running call came in by a _ptsz or _ptds name.
extern _Thread_local bool called_per_thread;

CUresult driver_enter(enum need need, bool per_thread);
void driver_leave(enum need need);

#define EXPORT_ENTRY(base_name, symbol, body, version, per_thread, need, ...)                                \
    EXPORT CUresult symbol(PARAMETERS(__VA_ARGS__))                                                          \
    {                                                                                                        \
        CUresult entry_status = driver_enter(need, per_thread);                                              \
        if (entry_status == CUDA_SUCCESS)                                                                    \
            entry_status = body(ARGUMENTS(__VA_ARGS__));                                                     \
        driver_leave(need);                                                                                  \
        return entry_status;                                                                                 \
    }                                                                                                        \
    __attribute__((used, section("entries"), aligned(8))) static const struct entry symbol##_entry = {       \
        base_name, version, per_thread, symbol};

// The function body follows the macro. `version` is the one in cudaTypedefs.h.
#define ENTRY(base, suffix, version, need, ...)                                                              \
    static CUresult base##suffix##_body(PARAMETERS(__VA_ARGS__));                                            \
    EXPORT_ENTRY(#base, base##suffix, base##suffix##_body, version, false, need, __VA_ARGS__)                \
    static CUresult base##suffix##_body(PARAMETERS(__VA_ARGS__))

// The same with a per-thread twin. Those came with CUDA 7.0.
#define TWIN_ENTRIES(base, suffix, twin, version, ...)                                                       \
    static CUresult base##suffix##_body(PARAMETERS(__VA_ARGS__));                                            \
    EXPORT_ENTRY(#base, base##suffix, base##suffix##_body, version, false, NEEDS_CONTEXT, __VA_ARGS__)       \
    EXPORT_ENTRY(#base, base##suffix##twin, base##suffix##_body, (version) > 7000 ? (version) : 7000, true,  \
                 NEEDS_CONTEXT, __VA_ARGS__)                                                                 \
    static CUresult base##suffix##_body(PARAMETERS(__VA_ARGS__))

// Stores a call's answer, failing as CUDA does where there is no place for it.
#define ANSWER(place, value) ((place) ? (*(place) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

#endif
