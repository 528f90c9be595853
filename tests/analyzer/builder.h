/* Writes the trace of a CUDA program that a test spells out call by call. */
#ifndef TESTS_ANALYZER_BUILDER_H
#define TESTS_ANALYZER_BUILDER_H

#include "analyzer/read/trace.h"

#include <cuda.h>

/* What new_program makes, all in FIRST_GPU. */
enum {
    DEFAULT_STREAM = 0,
    LEGACY = TRACE_STREAM_LEGACY,
    PER_THREAD = TRACE_STREAM_PER_THREAD,
    STREAM_A = 0x100, /* these three are non-blocking */
    STREAM_B,
    STREAM_C,
    BLOCKING_A,
    BLOCKING_B,
    NEW_STREAM, /* not made yet, like every NEW_ name */
    EVENT = 0x200,
    OTHER_EVENT,
    NEW_EVENT,
};

/* The top digit of an address decides what the driver says it is. */
enum {
    BUFFER_SIZE = 4096,
    BUFFER = 0x10000000,
    OTHER_BUFFER = 0x11000000,
    NEW_BUFFER = 0x12000000,
    PINNED = 0x20000000,
    OTHER_PINNED = 0x21000000,
    NEW_PINNED = 0x22000000,
    MANAGED = 0x30000000,
    PAGEABLE = 0x40000000,
};

/* A context's id is also its handle. */
enum test_context {
    NO_CONTEXT,
    FIRST_GPU,
    SECOND_GPU,
    OWN_CONTEXT, /* on the first GPU, once create_context has made it */
};

enum test_thread {
    MAIN_THREAD = 101,
    WORKER,
    DRIVER_THREAD = 999,
};

/* Each takes a pointer and a number. */
enum test_kernel {
    WRITER = 1, /* writer(float*, long) */
    READER,     /* reader(float const*, long) */
    OPAQUE,     /* extern "C" */
    INFERRED,   /* has a code hash, so a footprint can be stored for it */
};

/* Starts afresh, on MAIN_THREAD in FIRST_GPU, with two GPUs visible. */
void new_program(void);
struct trace_header *program_header(void);
/* Gives the path of a new packed trace. */
char *write_program(void);

/* These hold for the calls that follow. */
void on_thread(enum test_thread thread);
void in_context(enum test_context context);
/* NVTX ranges, outermost first and separated by ";". NULL for none. */
void in_ranges(const char *path);
void name_thread(enum test_thread thread, const char *name);
void name_stream(uint64_t stream, const char *name);
/* The ring has recycled what came before, except calls that make or end objects. */
void wrap_here(void);

/* A call that succeeds before the next begins, from a line of its own. It may be changed afterwards. */
struct call *add_call(const char *name, enum trace_op op, unsigned flags);

/* Takes over a whole record. */
void add_definition(struct trace_definition *definition);

struct call *fails(struct call *call, int result);
struct call *flagged(struct call *call, enum trace_call_flag flag);
struct call *from_line_of(struct call *call, const struct call *other);
/* It overlaps every call added since. */
void returns_here(struct call *call);

#endif
