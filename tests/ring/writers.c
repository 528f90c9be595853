/* The ring on its own, written by several threads at once, so that ThreadSanitizer can watch it. */
#include "analyzer/read/trace.h"
#include "preload/ring/file.h"
#include "preload/state/compact.h"
#include "tests/ring/writer.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#include <pthread.h>

enum {
    WRITERS = 4,
    ROUNDS = 20000,
    CALLS_PER_ROUND = 3
};

static void write_call(struct writer *writer, enum trace_op op, uint32_t thread, uint64_t stream)
{
    struct trace_handles handles = {.stream = stream};

    begin_op(writer, (struct trace_call){.record.op = op, .thread = thread}, &handles, sizeof handles);
    end_call(writer);
}

static void *write_rounds(void *number)
{
    g_autofree struct writer *writer = writer_new();
    uint32_t thread = GPOINTER_TO_UINT(number);

    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t stream = (uint64_t)thread << 32 | round;

        write_call(writer, TRACE_OP_STREAM_CREATE, thread, stream);
        write_call(writer, TRACE_OP_STREAM_SYNC, thread, stream);
        write_call(writer, TRACE_OP_STREAM_DESTROY, thread, stream);
    }
    return NULL;
}

/* In the smallest ring, most of the writers share their chunks. */
static const uint64_t size_limits[] = {0, 1 << 20, 4 << 20};

TABLE_TEST(every_call_after_the_horizon_is_whole, size_limits)
{
    pthread_t writers[WRITERS];
    uint64_t next[WRITERS + 1] = {0}; /* by thread: the place of its next call among its own */

    ck_assert(ring_open(scratch_folder(), size_limits[row], compact_state));
    for (guint i = 0; i < WRITERS; i++)
        ck_assert_int_eq(pthread_create(&writers[i], NULL, write_rounds, GUINT_TO_POINTER(i + 1)), 0);
    for (guint i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);

    struct trace *trace = trace_open(file_path(), NULL);
    uint64_t horizon = ring_header()->horizon;

    ck_assert(ring_is_open() && !trace_facts(trace)->damaged);
    ck_assert_int_eq(horizon != 0, size_limits[row] != 0);
    for (const struct call *call; (call = trace_next(trace));) {
        enum trace_op op = call->head.record.op;
        uint32_t thread = call->head.thread;
        uint64_t place =
            (uint32_t)call->handles.stream * CALLS_PER_ROUND + (op == TRACE_OP_STREAM_CREATE ? 0
                                                                : op == TRACE_OP_STREAM_SYNC ? 1
                                                                                             : 2);

        g_assert(call_succeeded(call));
        if (call->head.entry <= horizon)
            continue;
        g_assert_cmpuint(call->handles.stream >> 32, ==, thread);
        g_assert(place == next[thread] || (horizon && !next[thread]));
        next[thread] = place + 1;
    }

    unsigned finished = 0;
    for (guint thread = 1; thread <= WRITERS; thread++) {
        ck_assert(next[thread] == ROUNDS * CALLS_PER_ROUND || (horizon && !next[thread]));
        finished += next[thread] != 0;
    }
    ck_assert_uint_gt(finished, 0);
}
