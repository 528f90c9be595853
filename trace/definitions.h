/* Records that calls refer to by id. Id 0 means unknown; strings end with a NUL. */
#ifndef TRACE_DEFINITIONS_H
#define TRACE_DEFINITIONS_H

#include "trace/format.h"

struct trace_definition {
    struct trace_record record;
    uint32_t id;
};

struct trace_api {
    struct trace_definition head;
    char name[];
};

/* A raw handle. The same id returns when the driver reuses the handle on that device. */
struct trace_context {
    struct trace_definition head;
    uint64_t handle;
    int32_t device; /* -1 if the driver would not say */
    uint32_t reserved;
};

#define TRACE_BUILD_ID_MAX 32

/* An executable or shared library of the host process. */
struct trace_module {
    struct trace_definition head;
    uint32_t build_id_size;
    uint32_t reserved;
    uint8_t build_id[TRACE_BUILD_ID_MAX];
    char path[];
};

/* Innermost first. A frame is a module id and a return address as the module's file has it. */
struct trace_stack {
    struct trace_definition head;
    uint64_t frames[];
};

#define TRACE_FRAME_MODULE_SHIFT 48

/* Frames of this module come before the native ones, and their address is a trace_script_frame's id. */
#define TRACE_SCRIPT_MODULE UINT16_MAX

/* A line of Python. Function, then file. `pack` turns it into a trace_symbol. */
struct trace_script_frame {
    struct trace_definition head;
    uint32_t line;
    uint32_t reserved;
    char strings[];
};

static inline uint64_t trace_frame(uint16_t module, uint64_t address)
{
    return (uint64_t)module << TRACE_FRAME_MODULE_SHIFT | address;
}

static inline uint16_t trace_frame_module(uint64_t frame)
{
    return frame >> TRACE_FRAME_MODULE_SHIFT;
}

static inline uint64_t trace_frame_address(uint64_t frame)
{
    return frame & ((UINT64_C(1) << TRACE_FRAME_MODULE_SHIFT) - 1);
}

struct trace_parameter {
    uint16_t offset;
    uint16_t size;
};

enum trace_kernel_flag {
    TRACE_KERNEL_NO_LAYOUT = 1 << 0,  /* the driver is too old to list parameters */
    TRACE_KERNEL_NO_TRIGGER = 1 << 1, /* its code was seen, and lets no programmatic launch start early */
    TRACE_KERNEL_MAY_ASSERT = 1 << 2, /* its code calls assert, printf or malloc */
};

/* The mangled name follows the parameters. */
struct trace_kernel {
    struct trace_definition head;
    uint32_t parameter_count;
    uint32_t flags;
    uint64_t code_hash; /* 0 if the machine code was not seen */
    struct trace_parameter parameters[];
};

/* A trace_launch with its arguments, which later launches are recorded against. */
struct trace_pattern {
    struct trace_definition head;
    uint64_t launch[];
};

enum trace_library_kind {
    TRACE_LIBRARY_DRIVER = 1,
    TRACE_LIBRARY_RUNTIME,        /* asked for its version */
    TRACE_LIBRARY_RUNTIME_CLIENT, /* the version is the newest that it asked of the driver */
    TRACE_LIBRARY_UNREAD_PYTHON,  /* its frames are not recorded; the version is PY_VERSION_HEX, or 0 */
};

struct trace_library {
    struct trace_definition head;
    uint32_t kind;
    uint32_t version; /* 13000 for 13.0 */
    char path[];
};

/* Added by `pack`: one per inlining level of a frame, innermost first. Function, then file. */
struct trace_symbol {
    struct trace_definition head;
    uint64_t frame;
    uint32_t line;
    uint32_t reserved;
    char strings[];
};

#endif
