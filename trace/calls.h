/* Calls as recorded: a common head, then the payload that the operation names. */
#ifndef TRACE_CALLS_H
#define TRACE_CALLS_H

#include "trace/format.h"
#include "trace/ops.h"

enum trace_call_flag {
    TRACE_CALL_PER_THREAD = 1 << 0,     /* stream 0 is the per-thread stream */
    TRACE_CALL_ASYNC = 1 << 1,          /* the call takes a stream */
    TRACE_CALL_CHOSE_DEVICE = 1 << 2,   /* the thread has selected a device or context */
    TRACE_CALL_DEFAULT_DEVICE = 1 << 3, /* the recorder would have seen it choose or ask, and did not */
    TRACE_CALL_HANDLED = 1 << 4,        /* failed, but the runtime that made it recovered */
    TRACE_CALL_CALLBACKS = 1 << 5,      /* callbacks were on, or nothing had needed them */
    TRACE_CALL_AT_EXIT = 1 << 6,        /* the process was running its destructors */
    TRACE_CALL_NO_RESULT = 1 << 7,      /* only the entry was seen */
    TRACE_CALL_CAPTURED = 1 << 8,       /* went into a graph instead of running */
    TRACE_CALL_IN_RANGES = 1 << 9,      /* the record ends with their names: see trace/names.h */
    TRACE_CALL_MARKED_BEFORE = 1 << 10, /* a progress marker was queued: see trace/progress.h */
    TRACE_CALL_MARKED_AFTER = 1 << 11,
    TRACE_CALL_REPEAT = 1 << 12, /* a launch that exact mode left alone, having measured many from its line */
};

#define TRACE_DURATION_UNIT_NS 100

struct trace_call {
    struct trace_record record;
    uint16_t api;         /* the driver entry point; 0 if the call ended in the runtime */
    uint16_t runtime_api; /* the runtime call around it, where the recorder saw one */
    uint16_t context;     /* current at entry */
    uint16_t flags;
    uint32_t thread;
    uint32_t stack;
    int32_t result;    /* a CUresult; a cudaError_t if `api` is 0 */
    uint64_t entry;    /* position in the process-wide order, from 1 */
    uint64_t time;     /* at entry, in nanoseconds since the epoch */
    uint32_t duration; /* in TRACE_DURATION_UNIT_NS, saturating */
    uint32_t span;     /* exit stamp minus entry stamp; 0 until the call returns; stored last */
};

#define TRACE_TIMES_CALLS  8192
#define TRACE_TIMES_PLANES 12

/*
 * In a packed trace: `time` and `duration` of the next `count` calls, which hold zeros in their place.
 * The first byte of each comes first, then the second, and so on: like bytes together compress better.
 */
struct trace_times {
    struct trace_record record;
    uint32_t count;
    unsigned char planes[];
};

#define TRACE_STREAM_LEGACY     1
#define TRACE_STREAM_PER_THREAD 2

struct trace_handles {
    uint64_t stream;
    uint64_t event;
    uint64_t object; /* a context, a module, or as the operation says */
    int32_t device;
    uint32_t flags;
};

/* In an event's record: the stream's last launch makes it, before the kernel has ended. */
enum trace_record_flag {
    TRACE_RECORD_AT_KERNEL_START = 1 << 16,
    TRACE_RECORD_PROGRAMMATIC = 1 << 17, /* a kernel behind the event can wait for that end */
};

enum trace_memory_kind {
    TRACE_MEMORY_UNKNOWN,
    TRACE_MEMORY_PAGEABLE, /* anything that CUDA does not know, freed memory included */
    TRACE_MEMORY_DEVICE,
    TRACE_MEMORY_PINNED,
    TRACE_MEMORY_REGISTERED,
    TRACE_MEMORY_MANAGED,
    TRACE_MEMORY_GLOBAL,   /* a module's variable */
    TRACE_MEMORY_FOREIGN,  /* mapped from another process or API */
    TRACE_MEMORY_POOL,     /* stream-ordered */
    TRACE_MEMORY_RESERVED, /* a range of addresses for mappings */
    TRACE_MEMORY_KIND_COUNT
};

/* Above CUDA's own flags. */
enum trace_memory_flag {
    TRACE_MEMORY_COUNTED = 1 << 16, /* it must be freed as often as it was opened */
};

struct trace_memory {
    uint64_t stream;
    uint64_t address;
    uint64_t size;
    uint64_t owner; /* a variable's module, an IPC handle's hash, or the value to write or wait for */
    uint32_t kind;  /* in a free: the kind that this call is meant for */
    uint32_t flags;
};

/* Where the caller said that an operand lives. */
enum trace_side {
    TRACE_SIDE_UNSTATED,
    TRACE_SIDE_HOST,
    TRACE_SIDE_DEVICE,
    TRACE_SIDE_ARRAY,   /* the address is a CUarray */
    TRACE_SIDE_SYMBOL,  /* the address is a variable's host shadow */
    TRACE_SIDE_INVALID, /* no valid cudaMemcpyKind */
};

enum trace_operand {
    TRACE_TARGET,
    TRACE_SOURCE,
};

enum trace_copy_flag {
    TRACE_COPY_PEER = 1 << 0,
    TRACE_COPY_BEGINS_BATCH = 1 << 1,    /* a batch's members are not ordered among themselves */
    TRACE_COPY_CONTINUES_BATCH = 1 << 2, /* the last that began on its stream */
    TRACE_COPY_READS_IN_CALL = 1 << 3,   /* the source is read ahead of the stream, before the call returns */
    TRACE_COPY_READS_ANY_TIME = 1 << 4,  /* it is read ahead of the stream, or later */
};

/* Indexed by enum trace_operand. A linear copy ends before `height`. */
struct trace_copy {
    uint64_t stream;
    uint64_t address[2];
    uint64_t width;    /* bytes in a row */
    uint8_t stated[2]; /* enum trace_side */
    uint8_t found[2];  /* enum trace_memory_kind, as the driver sees the first byte */
    uint32_t flags;
    uint64_t height;
    uint64_t depth;
    uint64_t pitch[2];
    uint64_t slice_pitch[2];
};

enum trace_launch_flag {
    TRACE_LAUNCH_COOPERATIVE = 1 << 0,
    TRACE_LAUNCH_PROGRAMMATIC = 1 << 1,    /* may overlap the kernel before it */
    TRACE_LAUNCH_IN_LIBRARY_CALL = 1 << 2, /* see trace/library.h */
    TRACE_LAUNCH_COLLECTIVE = 1 << 3,      /* NCCL's, for calls that were recorded */
    TRACE_LAUNCH_UPDATABLE = 1 << 4,       /* a node that kernels may change or disable */
};

/* The argument bytes follow, laid out as the kernel's parameters are. */
struct trace_launch {
    uint64_t stream;
    uint32_t kernel;
    uint16_t flags;
    uint16_t function_context; /* the only one in which the handle can be launched, or 0 */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
    uint32_t argument_bytes;
};

#define TRACE_ARGUMENTS_MAX 32768

struct trace_patch {
    uint16_t at; /* in words of 4 bytes */
    uint32_t value;
} __attribute__((packed));

/* A launch's payload and arguments, as those of a trace_pattern with some words replaced. */
struct trace_patched {
    uint32_t pattern;
    uint16_t patch_count;
    struct trace_patch patches[];
} __attribute__((packed));

/* When the later node of an edge may start. */
enum trace_edge_kind {
    TRACE_EDGE_AFTER_END,
    TRACE_EDGE_PROGRAMMATIC, /* sooner, but it can wait for the earlier one's end */
    TRACE_EDGE_AFTER_START,
    TRACE_EDGE_KIND_COUNT
};

/* A node that the graph has already is being given new parameters. */
struct trace_graph_part {
    uint64_t edge_kind;
    uint64_t node; /* for edges: a number that tells this record from the graph's others */
    uint64_t graph;
};

#endif
