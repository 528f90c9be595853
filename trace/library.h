/* What a library call, such as a matrix product, says of the kernels that it launches. */
#ifndef TRACE_LIBRARY_H
#define TRACE_LIBRARY_H

#include "trace/calls.h"
#include "trace/exact.h"

/* What the library's documentation calls an operand. Append only. */
#define TRACE_OPERAND_NAMES(NAME)                                                                            \
    NAME(UNNAMED, "an operand")                                                                              \
    NAME(A, "operand A")                                                                                     \
    NAME(B, "operand B")                                                                                     \
    NAME(C, "operand C")                                                                                     \
    NAME(D, "operand D")                                                                                     \
    NAME(X, "operand x")                                                                                     \
    NAME(Y, "operand y")                                                                                     \
    NAME(BIAS, "the bias")                                                                                   \
    NAME(SCALE, "a scale")                                                                                   \
    NAME(WORKSPACE, "the workspace")                                                                         \
    NAME(RESULT, "the result")                                                                               \
    NAME(AUXILIARY, "the auxiliary matrix")                                                                  \
    NAME(MAXIMUM, "the absolute maximum")                                                                    \
    NAME(POINTERS, "an array of pointers")                                                                   \
    NAME(FILTER, "the filter")                                                                               \
    NAME(INPUT, "an input")                                                                                  \
    NAME(OUTPUT, "an output")                                                                                \
    NAME(SENT, "the send buffer")                                                                            \
    NAME(RECEIVED, "the receive buffer")

enum trace_operand_name {
#define NAME(name, text) TRACE_OPERAND_##name,
    TRACE_OPERAND_NAMES(NAME)
#undef NAME
    TRACE_OPERAND_NAME_COUNT
};

enum trace_buffer_flag {
    TRACE_BUFFER_IS_BOUND = 1 << 0, /* the call may use any part of it, or none; otherwise every byte */
};

/* `slices` times `rows` rows of `width` bytes. */
struct trace_buffer {
    uint64_t start, width;
    uint64_t pitch, slice_pitch;
    uint32_t rows, slices;
    uint8_t mode; /* enum trace_range_mode */
    uint8_t name; /* enum trace_operand_name */
    uint8_t flags;
    /* If another call of a group than the first gave it: an enum trace_collective_kind, and where; else 0. */
    uint8_t kind;
    uint32_t stack;
};

enum trace_library_call_flag {
    TRACE_LIBRARY_CALL_PARTIAL = 1 << 0,    /* the call has operands that the recorder did not understand */
    TRACE_LIBRARY_CALL_COLLECTIVE = 1 << 8, /* a batch of NCCL's calls: see trace/collective.h */
    TRACE_LIBRARY_CALL_CONTINUED = 1 << 9,  /* not the batch's first kernel */
};

/*
 * Follows the padded arguments of a launch with TRACE_LAUNCH_IN_LIBRARY_CALL, in a graph's node too. Every
 * kernel of one call carries all of its operands: nothing can come between them on their stream. Once a call
 * has recorded an event, as it does to fork streams of its own, its launches are partial and carry none.
 */
struct trace_library_call {
    uint16_t api;
    uint16_t flags;
    uint32_t count;
    uint32_t serial; /* the same in the launches of one outermost call, and never 0 */
    uint32_t thread; /* that made the call, if a thread of the library's launches for it; else 0 */
    struct trace_buffer buffers[];
};

#define TRACE_LIBRARY_BUFFERS_MAX 64
#define TRACE_LIBRARY_CALL_MAX                                                                               \
    (sizeof(struct trace_library_call) + TRACE_LIBRARY_BUFFERS_MAX * sizeof(struct trace_buffer))

/* The most that a launch's payload and tail take together. */
#define TRACE_LAUNCH_MAX (sizeof(struct trace_launch) + TRACE_ARGUMENTS_MAX + TRACE_LIBRARY_CALL_MAX)

static inline size_t trace_library_call_size(const struct trace_library_call *call)
{
    return sizeof *call + call->count * sizeof *call->buffers;
}

#endif
