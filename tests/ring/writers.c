/* The ring on its own, written by several threads at once, so that ThreadSanitizer can watch it. */
#include "analyzer/read/trace.h"
#include "preload/ring/file.h"
#include "preload/ring/ring.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#include <pthread.h>

enum {
    WRITERS = 4,
    ROUNDS = 20000,
    CALLS_PER_ROUND = 3,
    RECORD_SIZE = sizeof(struct trace_call) + sizeof(struct trace_handles)
};

static void write_call(struct lane *lane, enum trace_op op, uint32_t thread, uint64_t stream)
{
    struct trace_call *call = lane_reserve(lane, RECORD_SIZE);

    g_assert(call);
    *call = (struct trace_call){
        .record = {RECORD_SIZE / 8, TRACE_CALL, op}, .thread = thread, .entry = ring_stamp()};
    *(struct trace_handles *)(call + 1) = (struct trace_handles){.stream = stream};
    lane_commit(lane, RECORD_SIZE);
    store_release(&call->span, ring_stamp() - call->entry);
}

static void *write_rounds(void *number)
{
    struct lane calls = {TRACE_LANE_CALLS, NULL}, state = {TRACE_LANE_STATE, NULL};
    uint32_t thread = GPOINTER_TO_UINT(number);

    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t stream = (uint64_t)thread << 32 | round;

        write_call(&state, TRACE_OP_STREAM_CREATE, thread, stream);
        write_call(&calls, TRACE_OP_STREAM_SYNC, thread, stream);
        write_call(&state, TRACE_OP_STREAM_DESTROY, thread, stream);
    }
    return NULL;
}

static const uint64_t size_limits[] = {0, 2 << 20};

TABLE_TEST(every_call_after_the_horizon_is_whole, size_limits)
{
    pthread_t writers[WRITERS];
    uint64_t stamps_seen = 0;

    ck_assert(ring_open(scratch_folder(), size_limits[row]));
    for (guint i = 0; i < WRITERS; i++)
        ck_assert_int_eq(pthread_create(&writers[i], NULL, write_rounds, GUINT_TO_POINTER(i + 1)), 0);
    for (guint i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);

    struct trace *trace = trace_open(file_path(), NULL);
    uint64_t horizon = ring_header()->horizon, last = 2 * CALLS_PER_ROUND * ROUNDS * WRITERS;
    uint64_t open_at_horizon = WRITERS; /* at most; the reader may leave these out */

    ck_assert_uint_eq(ring_last_stamp(), last);
    ck_assert_int_eq(horizon != 0, size_limits[row] != 0);
    ck_assert(!trace_facts(trace)->damaged);
    for (const struct call *call; (call = trace_next(trace));) {
        g_assert_cmpuint(call->handles.stream >> 32, ==, call->head.thread);
        stamps_seen += call->head.entry > horizon ? 2 : 0;
    }
    ck_assert_uint_le(stamps_seen, last - horizon);
    ck_assert_uint_ge(stamps_seen + open_at_horizon, last - horizon);
}
