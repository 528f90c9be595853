/* What exact mode adds to a trace. */
#ifndef TRACE_EXACT_H
#define TRACE_EXACT_H

#include "trace/definitions.h"

/* Comes after the launch, once its kernel has ended, from any thread. */
struct trace_measured {
    uint64_t launch;      /* the entry stamp of a kernel or graph launch */
    uint64_t node;        /* for a graph: the node's handle */
    uint32_t measurement; /* a definition's id */
    uint32_t reserved;
};

enum trace_range_mode {
    TRACE_RANGE_READ,
    TRACE_RANGE_WRITE,
    TRACE_RANGE_ATOMIC,
};

/* Every byte of `rows` rows of `width`, `pitch` apart, was touched. */
struct trace_range {
    uint64_t start, width, pitch;
    uint32_t rows;
    uint32_t mode;
};

enum trace_measurement_flag {
    TRACE_MEASUREMENT_PARTIAL = 1 << 0, /* the kernel may have touched more than is listed */

    /* Why it is partial. Traces before format 3 do not say. */
    TRACE_MEASUREMENT_TOO_LARGE = 1 << 1,     /* for the GPU's table */
    TRACE_MEASUREMENT_TOO_SCATTERED = 1 << 2, /* for a list of ranges */
    TRACE_MEASUREMENT_TENSOR_COPIES = 1 << 3, /* its code copies through a tensor map */
    TRACE_MEASUREMENT_BULK_COPIES = 1 << 4,   /* of a kind that the Sanitizer API did not report */
    TRACE_MEASUREMENT_TEXTURES = 1 << 5,      /* its code fetches from a texture */

    /* The ranges are followed by a uint64_t: the id of an earlier measurement that lists more of them. */
    TRACE_MEASUREMENT_CONTINUED = 1 << 6,
};

/* The flags of a TRACE_OP_HOST_ORDER record. */
enum trace_host_order {
    /*
     * The thread slept once, for `device` milliseconds, through the stamps after `object` up to `event`,
     * and has not synchronized with another thread since the first of them. Replaces its last such record.
     */
    TRACE_HOST_ORDER_SLEPT = 1,
};

/* In one definition. */
#define TRACE_RANGES_MAX 1024

struct trace_measurement {
    struct trace_definition head;
    uint32_t flags;
    uint32_t range_count;
    struct trace_range ranges[];
};

/* The flags of a TRACE_OP_HOST_ACCESS. Of an instruction's access, only the first byte is given. */
enum trace_host_access {
    TRACE_HOST_READ,
    TRACE_HOST_WRITE,
    TRACE_HOST_UNGUARDED, /* no access: the recorder stopped watching this buffer early */
};

#endif
