/* A raw or packed trace: its definitions, and its calls in order. Nothing in the file is trusted. */
#ifndef ANALYZER_READ_TRACE_H
#define ANALYZER_READ_TRACE_H

#include "analyzer/read/ending.h"
#include "analyzer/read/test_log.h"
#include "trace/calls.h"
#include "trace/collective.h"
#include "trace/definitions.h"
#include "trace/exact.h"

#include <glib.h>
#include <stdbool.h>

struct trace;

/* What the program called things when it made a call. 0: no name. Equal names may have different ids. */
struct call_names {
    uint16_t thread, stream; /* for trace_name */
    uint32_t ranges;         /* for trace_ranges */
    uint32_t test;           /* for trace_test */
};

/* A call with its payload filled out: missing fields are 0, but a copy's height and depth are 1. */
struct call {
    struct trace_call head;
    union {
        struct trace_handles handles;
        struct trace_memory memory;
        struct trace_copy copy;
        struct trace_launch launch;
        struct trace_graph_part part;
        struct trace_measured measured;
        struct trace_collective collective;
    };
    /* What follows the payload, such as a launch's arguments. Valid until the next call is read. */
    const unsigned char *tail;
    size_t tail_size;
    const struct trace_record *record; /* as stored; valid as long as `tail` */
    struct call_names names;
};

struct trace_facts {
    char *path;
    struct trace_header header; /* its strings are terminated */
    bool damaged;               /* cut or corrupt: the calls stop where the gap might begin */
    uint64_t calls;             /* read since the last rewind */
    struct ending ending;       /* as when the trace was opened */
};

struct kernel {
    const char *name; /* mangled */
    const struct trace_kernel *definition;
};

/* The error is one line that names the file and the cause. */
struct trace *trace_open(const char *path, GError **error);
void trace_close(struct trace *trace);

const struct trace_facts *trace_facts(const struct trace *trace);

/*
 * The next call by entry stamp, or NULL. Of the calls up to the horizon only open ones and those in the
 * state lane are given. An operation that this version does not know reads as TRACE_OP_UNMODELLED.
 */
const struct call *trace_next(struct trace *trace);
void trace_rewind(struct trace *trace);

/* Roughly how far the calls have been read, from 0 to 1. Any thread may ask. */
float trace_fraction_read(const struct trace *trace);

/* Each gives NULL for an id that the trace does not define. Strings are terminated. */
const char *trace_api_name(const struct trace *trace, uint32_t id);
const struct trace_context *trace_context(const struct trace *trace, uint32_t id);
const struct trace_communicator *trace_communicator(const struct trace *trace, uint32_t id);
const struct trace_module *trace_module(const struct trace *trace, uint32_t id);
const struct kernel *trace_kernel(const struct trace *trace, uint32_t id);
const struct trace_measurement *trace_measurement(const struct trace *trace, uint32_t id);
const uint64_t *trace_stack(const struct trace *trace, uint32_t id, size_t *frame_count);

/* Both give NULL for id 0, and last until the trace is closed. Names are UTF-8, control characters included.
 */
const char *trace_name(const struct trace *trace, uint32_t id);
/* The NVTX ranges around a call, outermost first, and then NULL. */
const char *const *trace_ranges(const struct trace *trace, uint32_t id);

/* The test that a runner was in at the time of a call. NULL for id 0. */
const struct test *trace_test(const struct trace *trace, uint32_t id);

/* Every definition of one type, known or not, in file order, as const struct trace_definition *. */
const GPtrArray *trace_definitions(const struct trace *trace, enum trace_record_type type);

static inline uint64_t call_exit(const struct call *call)
{
    return call->head.entry + call->head.span;
}

static inline bool call_succeeded(const struct call *call)
{
    return call->head.span && !call->head.result;
}

#endif
