/* Writes calls to the ring as one thread of the recorder does. */
#ifndef TESTS_RING_WRITER_H
#define TESTS_RING_WRITER_H

#include "preload/ring/ring.h"

struct writer {
    struct lane calls, state;
    struct shared_call shared;
    struct trace_call *open;
};

struct writer *writer_new(void);

/* Copies `call`, a whole record, with a new entry stamp. */
void begin_call(struct writer *writer, const struct trace_call *call);
void end_call(struct writer *writer);

/* The payload is no larger than a struct trace_memory. */
void begin_op(struct writer *writer, struct trace_call head, const void *payload, size_t size);

#endif
