/* The processes of a job, and their calls of NCCL. */
#ifndef TRACE_COLLECTIVE_H
#define TRACE_COLLECTIVE_H

#include "trace/definitions.h"

#include <stdbool.h>

/* What the launcher told the process. 0: not known. The rank is in the header. */
struct trace_job {
    struct trace_definition head;
    uint32_t size;       /* ranks in all */
    uint32_t local_size; /* ranks on this machine */
};

/* One rank of a communicator. A process with several GPUs may hold several. */
struct trace_communicator {
    struct trace_definition head;
    uint64_t identity; /* the same in every rank; a one-way hash, since NCCL's own id holds a secret */
    uint32_t rank, size;
};

/* Calls on one channel of a communicator are numbered from 1, and equal numbers belong together. */
enum trace_channel {
    TRACE_CHANNEL_NONE,
    TRACE_CHANNEL_COLLECTIVES,
    TRACE_CHANNEL_SETUP,    /* its creation, then its splits */
    TRACE_CHANNEL_SENDS,    /* one for each peer */
    TRACE_CHANNEL_RECEIVES, /* the other end of the peer's sends */
};

enum trace_collective_trait {
    TRACE_HAS_ROOT = 1 << 0,
    TRACE_REDUCES = 1 << 1,
    TRACE_NEEDS_ALL = 1 << 2, /* no rank finishes before all have begun; others may end in a buffer */
};

/* KIND(name, text, channel, traits). Append only. */
#define TRACE_COLLECTIVE_KINDS(KIND)                                                                         \
    KIND(ONE_SIDED, "one-sided operation", NONE, 0)                                                          \
    KIND(ALL_REDUCE, "all-reduce", COLLECTIVES, TRACE_REDUCES | TRACE_NEEDS_ALL)                             \
    KIND(REDUCE, "reduce", COLLECTIVES, TRACE_REDUCES | TRACE_HAS_ROOT)                                      \
    KIND(BROADCAST, "broadcast", COLLECTIVES, TRACE_HAS_ROOT)                                                \
    KIND(ALL_GATHER, "all-gather", COLLECTIVES, TRACE_NEEDS_ALL)                                             \
    KIND(REDUCE_SCATTER, "reduce-scatter", COLLECTIVES, TRACE_REDUCES | TRACE_NEEDS_ALL)                     \
    KIND(ALL_TO_ALL, "all-to-all", COLLECTIVES, TRACE_NEEDS_ALL)                                             \
    KIND(GATHER, "gather", COLLECTIVES, TRACE_HAS_ROOT)                                                      \
    KIND(SCATTER, "scatter", COLLECTIVES, TRACE_HAS_ROOT)                                                    \
    KIND(SEND, "send", SENDS, 0)                                                                             \
    KIND(RECEIVE, "receive", RECEIVES, TRACE_NEEDS_ALL)                                                      \
    KIND(CREATE, "creation", SETUP, TRACE_NEEDS_ALL)                                                         \
    KIND(SPLIT, "split", SETUP, TRACE_NEEDS_ALL)                                                             \
    KIND(DESTROY, "destruction", NONE, 0)                                                                    \
    KIND(ABORT, "abort", NONE, 0)                                                                            \
    KIND(GROUP_END, "end of a group", NONE, 0)

enum trace_collective_kind {
#define KIND(name, text, channel, traits) TRACE_##name,
    TRACE_COLLECTIVE_KINDS(KIND)
#undef KIND
    TRACE_COLLECTIVE_KIND_COUNT
};

struct trace_collective_row {
    const char *text;
    enum trace_channel channel;
    unsigned traits;
};

/* A kind from a newer recorder is on no channel. */
static inline struct trace_collective_row trace_collective_row(unsigned kind)
{
    static const struct trace_collective_row rows[] = {
#define KIND(name, text, channel, traits) {text, TRACE_CHANNEL_##channel, traits},
        TRACE_COLLECTIVE_KINDS(KIND)
#undef KIND
    };

    return kind < TRACE_COLLECTIVE_KIND_COUNT ? rows[kind] : (struct trace_collective_row){.text = "call"};
}

static inline bool trace_is_point_to_point(unsigned kind)
{
    return kind == TRACE_SEND || kind == TRACE_RECEIVE;
}

/* NCCL's own numbers. TYPE(text, bytes) */
#define TRACE_ELEMENT_TYPES(TYPE)                                                                            \
    TYPE("int8", 1)                                                                                          \
    TYPE("uint8", 1)                                                                                         \
    TYPE("int32", 4)                                                                                         \
    TYPE("uint32", 4)                                                                                        \
    TYPE("int64", 8)                                                                                         \
    TYPE("uint64", 8)                                                                                        \
    TYPE("float16", 2)                                                                                       \
    TYPE("float32", 4)                                                                                       \
    TYPE("float64", 8)                                                                                       \
    TYPE("bfloat16", 2)                                                                                      \
    TYPE("float8e4m3", 1)                                                                                    \
    TYPE("float8e5m2", 1)

/* 0 for a type that is newer than the list. */
static inline unsigned trace_element_size(unsigned type)
{
#define TYPE(text, bytes) bytes,
    static const uint8_t sizes[] = {TRACE_ELEMENT_TYPES(TYPE)};
#undef TYPE

    return type < sizeof sizes ? sizes[type] : 0;
}

/* After NCCL's five. Those that a program makes have handles that differ between ranks. */
#define TRACE_REDUCTION_CUSTOM 5

#define TRACE_NCCL_IN_PROGRESS 7 /* the ncclResult_t with which a non-blocking communicator returns early */

enum trace_collective_flag {
    TRACE_COLLECTIVE_GROUPED = 1 << 0,  /* takes effect at the thread's next GROUP_END, and has no return */
    TRACE_COLLECTIVE_CAPTURED = 1 << 1, /* went into a graph, and has no number */
    TRACE_COLLECTIVE_REPLAYED = 1 << 2, /* again, for the graph launch that follows; has no return */
    TRACE_COLLECTIVE_FIRST = 1 << 3,    /* of its batch */
};

/*
 * Written before NCCL is called. A batch is the calls that NCCL launches together: one call, or those of a
 * group that share a communicator or a stream.
 */
struct trace_collective {
    uint64_t stream;
    uint64_t send, receive; /* the buffers */
    uint64_t count;
    uint64_t sequence;     /* on its channel; 0 if no other rank has to match it */
    uint32_t communicator; /* 0 if its other ranks cannot be identified */
    uint32_t batch;        /* the serial of the trace_library_call that its kernels carry */
    int32_t peer;          /* or the root, or a split's colour */
    uint8_t kind, type, reduction, flags;
};

#endif
