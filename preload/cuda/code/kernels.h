/* The name, parameter layout and machine code behind a CUfunction or CUkernel. */
#ifndef PRELOAD_CUDA_CODE_KERNELS_H
#define PRELOAD_CUDA_CODE_KERNELS_H

#include "preload/util/cache.h"
#include "trace/definitions.h"

struct kernel {
    uint64_t name_hash;
    uint32_t id;
    uint32_t flags; /* enum trace_kernel_flag */
    uint32_t argument_bytes;
    uint32_t parameter_count;
    bool is_dense; /* each parameter starts less than 8 bytes after the one before it */
    struct trace_parameter parameters[];
};

/* Never NULL: a handle that the driver does not know has id 0 and no parameters. */
const struct kernel *kernel_for(struct cache *cache, void *handle);

/* The same without asking the driver, or NULL. */
const struct kernel *kernel_if_known(struct cache *cache, void *handle);

#endif
