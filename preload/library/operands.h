/* The list of a library call's operands, from arrays with any strides to the buffers of trace/library.h. */
#ifndef PRELOAD_LIBRARY_OPERANDS_H
#define PRELOAD_LIBRARY_OPERANDS_H

#include "trace/library.h"

#include <stdbool.h>

struct operands {
    union {
        struct trace_library_call call;
        uint64_t room[TRACE_LIBRARY_CALL_MAX / 8];
    };
};

enum {
    MOST_AXES = 12
};

/* In elements. A stride may be 0 or negative. */
struct axis {
    int64_t count, stride;
};

struct array {
    const void *start;     /* of the element whose indexes are all 0 */
    unsigned element_bits; /* 0 if the type is unknown */
    unsigned rank;
    const struct axis *axes;
};

/* ARRAY(start, bits, {count, stride}, ...) */
#define ARRAY(start, bits, ...)                                                                              \
    ((struct array){start, bits, sizeof((struct axis[]){__VA_ARGS__}) / sizeof(struct axis),                 \
                    (struct axis[]){__VA_ARGS__}})

/* How an operand is used. */
enum use {
    READS = 0,
    WRITES = 1 << 0,
    MAYBE = 1 << 1, /* any part of it, or none */
};

/* An empty or NULL array adds nothing. One that cannot be described makes the list partial. */
void operands_add(struct operands *operands, enum trace_operand_name name, unsigned use, struct array array);

void operands_add_bytes(struct operands *operands, enum trace_operand_name name, unsigned use,
                        const void *start, uint64_t size);

/* The call has operands that are not listed. */
static inline void operands_set_partial(struct operands *operands)
{
    operands->call.flags |= TRACE_LIBRARY_CALL_PARTIAL;
}

#endif
