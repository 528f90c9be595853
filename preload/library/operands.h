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

/* By columns. */
struct matrices {
    const void *start;
    unsigned element_bits;
    int64_t rows, columns, column_stride;
    struct axis batch;
};

/* An array's bytes, wherever it may start. */
struct array_layout {
    struct trace_buffer buffer; /* its start is an offset; its width is 0 if the array is empty */
    bool is_unknown;
};

/* How an operand is used. */
enum use {
    READS = 0,
    WRITES = 1 << 0,
    MAYBE = 1 << 1, /* any part of it, or none */
};

/* An empty or NULL array adds nothing. One that cannot be described makes the list partial. */
void operands_add(struct operands *operands, enum trace_operand_name name, unsigned use, struct array array);

/* The same in two steps, for a shape that recurs. The first does not look at the array's start. */
struct array_layout layout_of_array(struct array array);
void operands_add_at(struct operands *operands, enum trace_operand_name name, unsigned use, const void *start,
                     const struct array_layout *layout);

/* The same, and quick for the one matrix that nearly every product has. */
void operands_add_matrices(struct operands *operands, enum trace_operand_name name, unsigned use,
                           const struct matrices *matrices);

void operands_add_bytes(struct operands *operands, enum trace_operand_name name, unsigned use,
                        const void *start, uint64_t size);

/* The call has operands that are not listed. */
static inline void operands_set_partial(struct operands *operands)
{
    operands->call.flags |= TRACE_LIBRARY_CALL_PARTIAL;
}

#endif
