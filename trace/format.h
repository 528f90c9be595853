/*
 * The layout of a trace file. All integers are little-endian; docs/trace-format.md has the rules
 * for reading one and for extending it.
 *
 *   raw:     trace_header, padded to TRACE_HEADER_SIZE, then chunks of TRACE_CHUNK_SIZE
 *   packed:  trace_header, then one zstd frame of records: definitions, calls in order, TRACE_END
 */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define TRACE_MAGIC       "\177CTRACE\n"
#define TRACE_VERSION     3
#define TRACE_HEADER_SIZE 4096
#define TRACE_CHUNK_SIZE  65536
#define TRACE_CHUNK_MAGIC 0x4b4e4843u /* "CHNK" */

enum trace_file_flag {
    TRACE_FILE_PACKED = 1 << 0,
    TRACE_FILE_EXITED = 1 << 1,    /* the process ran its destructors */
    TRACE_FILE_STOPPED = 1 << 2,   /* the recorder gave up before the process ended */
    TRACE_FILE_DAMAGED = 1 << 3,   /* packed from a cut or damaged file */
    TRACE_FILE_EXACT = 1 << 4,     /* exact mode was asked for, so host order is recorded */
    TRACE_FILE_GUARDS = 1 << 5,    /* CPU accesses were watched */
    TRACE_FILE_MEASURING = 1 << 6, /* the Sanitizer API was at hand to measure kernels */
    TRACE_FILE_DIED = 1 << 7,      /* `run` or `pack` saw that the process had ended uncleanly */
    TRACE_FILE_WITNESSED = 1 << 8, /* `run` has filled in `signal` and `exit_status` */

    /* Some have id 0, for lack of room. */
    TRACE_FILE_STACKS_DROPPED = 1 << 9,
    TRACE_FILE_KERNELS_DROPPED = 1 << 10,

    TRACE_FILE_TORN = 1 << 11, /* read during a rewrite, so live objects may be missing */

    TRACE_FILE_HOST_FUNCTIONS = 1 << 12, /* some were queued, and their ends are recorded */
    TRACE_FILE_FAILED = 1 << 13,         /* it exited with a status other than 0 */
    TRACE_FILE_BYPASSED = 1 << 17,       /* a runtime reached the driver past the hooks */
    TRACE_FILE_TEXTURES = 1 << 14,       /* it made a texture or surface object; from format 3 on */

    TRACE_FILE_MEASURING_FAILED = 1 << 20, /* a module could not be patched, or a GPU set up to measure */
    TRACE_FILE_COPY_GUARDS = 1 << 21,      /* CPU accesses were watched only for asynchronous copies */
};

struct trace_header {
    char magic[8];
    uint32_t version;
    uint32_t flags;
    uint32_t pid;
    uint32_t chunk_count;
    uint64_t start_time; /* nanoseconds since the epoch */
    uint64_t horizon;    /* calls up to this stamp may have been recycled */
    uint64_t lost_calls;
    uint32_t device_count;
    uint16_t signal, exit_status;
    uint64_t alive_time;        /* when the process was last known to live, or 0 */
    uint64_t forgotten_objects; /* still live, but dropped at the size limit */
    uint32_t rewrites;          /* of the state lane, counted at start and end: odd during one */
    uint32_t rank_plus_one;     /* in a parallel job; 0 outside one */
    char host[64];
    char program[256];
};

/* What a chunk holds decides what happens to it when the ring is full. */
enum trace_lane {
    TRACE_LANE_FREE,
    TRACE_LANE_CALLS,       /* recycled, oldest first */
    TRACE_LANE_STATE,       /* calls that create or end objects: kept while the object lives */
    TRACE_LANE_DEFINITIONS, /* never recycled */
};

/* A chunk's calls are in order of their entry stamps. */
struct trace_chunk {
    uint32_t magic;
    uint32_t lane;
    uint64_t generation;  /* changes when the chunk is reused */
    uint64_t next_opened; /* the stamp at which the file's next chunk came into use */
    uint32_t used;        /* committed bytes of `records`; stored with release order */
    uint32_t reserved;
    unsigned char records[];
};

#define TRACE_CHUNK_CAPACITY (TRACE_CHUNK_SIZE - sizeof(struct trace_chunk))

enum trace_record_type {
    TRACE_CALL = 1,
    TRACE_API,
    TRACE_CONTEXT,
    TRACE_MODULE,
    TRACE_STACK,
    TRACE_KERNEL,
    TRACE_LIBRARY,
    TRACE_SYMBOL,
    TRACE_END,
    TRACE_CODE,
    TRACE_FOOTPRINT,
    TRACE_SCRIPT_FRAME,
    TRACE_MEASUREMENT,
    TRACE_PATTERN,
    TRACE_TIMES,
    TRACE_NAME,
    TRACE_JOB,
    TRACE_COMMUNICATOR,
    TRACE_PROGRESS,
    TRACE_WITHDRAWN, /* among calls: it stood for one only in case that never returned */
};

/* Starts every record. Readers skip unknown types and read a missing tail as zeros. */
struct trace_record {
    uint16_t words; /* the whole record, in units of 8 bytes */
    uint8_t type;
    uint8_t op; /* enum trace_op, in calls */
};

static inline size_t trace_padded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

static inline size_t trace_record_size(const struct trace_record *record)
{
    return (size_t)record->words * 8;
}

#endif
