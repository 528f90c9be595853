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

#endif
