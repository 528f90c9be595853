/* What the recorder needs of NVTX's interface for tools. tests/recorder/nvtx/nvtx_abi.c checks it. */
#ifndef PRELOAD_NVTX_NVTX_ABI_H
#define PRELOAD_NVTX_NVTX_ABI_H

#include <stddef.h>
#include <stdint.h>

enum {
    CALLBACKS_TABLE = 1
};

enum nvtx_module {
    MODULE_CORE = 1,
    MODULE_CUDA = 2,
    MODULE_CUDART = 4,
    MODULE_CORE2 = 5,
};

/* CALLBACK(module, its place there, NVTX's name for it, the recorder's function) */
#define NVTX_CALLBACKS(CALLBACK)                                                                             \
    CALLBACK(CORE, 4, RangeStartEx, start_event)                                                             \
    CALLBACK(CORE, 5, RangeStartA, ranges_start)                                                             \
    CALLBACK(CORE, 6, RangeStartW, start_wide)                                                               \
    CALLBACK(CORE, 7, RangeEnd, ranges_end)                                                                  \
    CALLBACK(CORE, 8, RangePushEx, push_event)                                                               \
    CALLBACK(CORE, 9, RangePushA, push)                                                                      \
    CALLBACK(CORE, 10, RangePushW, push_wide)                                                                \
    CALLBACK(CORE, 11, RangePop, pop)                                                                        \
    CALLBACK(CORE, 14, NameOsThreadA, name_os_thread)                                                        \
    CALLBACK(CORE, 15, NameOsThreadW, name_os_thread_wide)                                                   \
    CALLBACK(CUDA, 5, NameCuStreamA, name_stream)                                                            \
    CALLBACK(CUDA, 6, NameCuStreamW, name_stream_wide)                                                       \
    CALLBACK(CUDART, 3, NameCudaStreamA, name_stream)                                                        \
    CALLBACK(CUDART, 4, NameCudaStreamW, name_stream_wide)                                                   \
    CALLBACK(CORE2, 2, DomainRangeStartEx, start_in_domain)                                                  \
    CALLBACK(CORE2, 3, DomainRangeEnd, end_in_domain)                                                        \
    CALLBACK(CORE2, 4, DomainRangePushEx, push_in_domain)                                                    \
    CALLBACK(CORE2, 5, DomainRangePop, ranges_pop)                                                           \
    CALLBACK(CORE2, 6, DomainResourceCreate, name_resource)                                                  \
    CALLBACK(CORE2, 10, DomainRegisterStringA, register_string)                                              \
    CALLBACK(CORE2, 11, DomainRegisterStringW, register_string_wide)                                         \
    CALLBACK(CORE2, 12, DomainCreateA, name_register)                                                        \
    CALLBACK(CORE2, 13, DomainCreateW, register_wide)

typedef void (*nvtx_function)(void);

struct nvtx_callbacks {
    size_t size;
    /* Gives where the module keeps each of its function pointers. */
    int (*get_places)(enum nvtx_module module, nvtx_function ***places, unsigned *count);
};

enum nvtx_message_type {
    MESSAGE_ASCII = 1,
    MESSAGE_WIDE,
    MESSAGE_REGISTERED,
};

struct nvtx_message {
    int32_t type;
    const void *value;
};

struct nvtx_event {
    uint16_t version, size;
    uint32_t unused[7];
    struct nvtx_message message;
};

enum nvtx_resource_type {
    RESOURCE_THREAD = 0x10003,
    RESOURCE_PTHREAD = 0x10004,
    RESOURCE_DRIVER_STREAM = 0x40003,
    RESOURCE_RUNTIME_STREAM = 0x50001,
};

struct nvtx_resource {
    uint16_t version, size;
    int32_t type;
    uint64_t identifier;
    struct nvtx_message message;
};

#endif
