/* Definitions about what kernels do. */
#ifndef TRACE_CODE_H
#define TRACE_CODE_H

#include "trace/definitions.h"

/* A piece of one kernel's machine code. The pieces of a hash come in order. */
struct trace_code {
    struct trace_definition head;
    uint64_t hash;           /* a kernel's code_hash */
    uint32_t architecture;   /* 90 for sm_90 and sm_90a */
    uint32_t parameter_base; /* where the arguments start in constant bank 0 */
    uint32_t total_size;
    uint32_t offset;
    uint32_t size;
    uint32_t reserved;
    unsigned char bytes[];
};

/* The numbers are those of analyzer/base/access.h. */
struct trace_access {
    uint64_t start, width;
    uint64_t rows, pitch;
    uint64_t slices, slice_pitch;
    int32_t parameter;
    uint8_t mode;
    uint8_t evidence;
    uint8_t certainty;
    uint8_t is_bound;
};

/* Added by `pack` in place of the code: what every launch with this key touches. */
struct trace_footprint {
    struct trace_definition head;
    uint64_t key; /* a hash of the code, the launch's shape and its arguments */
    uint32_t flags;
    uint32_t count;
    struct trace_access accesses[];
};

#endif
