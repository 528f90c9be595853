/* Every kind of state, over a run many times the size of the ring, with handles that never repeat. */
#include "analyzer/read/trace.h"
#include "preload/ring/file.h"
#include "preload/state/compact.h"
#include "preload/state/define.h"
#include "preload/state/liveness.h"
#include "tests/ring/writer.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#include <malloc.h>

enum {
    ROUNDS = 60000,
    SMALLEST_RING = 1 << 20,
    PRIMARY = 1,
    PEER = UINT16_MAX,
    GRAPH = 1,
};

static struct writer *writer;
static uint16_t context;

static void handles(enum trace_op op, struct trace_handles payload)
{
    begin_op(writer, (struct trace_call){.record.op = op, .context = context}, &payload, sizeof payload);
    end_call(writer);
}

static void memory(enum trace_op op, uint64_t address, enum trace_memory_kind kind, uint64_t module)
{
    struct trace_memory payload = {.address = address, .size = 16, .kind = kind, .owner = module};

    begin_op(writer, (struct trace_call){.record.op = op, .context = context}, &payload, sizeof payload);
    end_call(writer);
}

static void enter_context(uint16_t id, uint64_t handle)
{
    liveness_note_context(id, &(struct trace_context){.handle = handle});
    context = id;
}

static void fill_context(uint64_t fresh)
{
    handles(TRACE_OP_STREAM_CREATE, (struct trace_handles){.stream = fresh});
    handles(TRACE_OP_EVENT_CREATE, (struct trace_handles){.event = fresh});
    handles(TRACE_OP_CONTEXT_FLAGS, (struct trace_handles){0});
    handles(TRACE_OP_PEER_ENABLE, (struct trace_handles){.object = PEER});
    memory(TRACE_OP_ALLOCATE, fresh, TRACE_MEMORY_PINNED, 0);
}

static void reset_device(uint64_t fresh)
{
    handles(TRACE_OP_PRIMARY_RETAIN, (struct trace_handles){.object = PRIMARY});
    fill_context(fresh);
    handles(fresh % 3 ? TRACE_OP_PRIMARY_RESET : TRACE_OP_PRIMARY_RELEASE,
            (struct trace_handles){.flags = 1});
}

static void retain_and_release(uint64_t fresh)
{
    (void)fresh;
    handles(TRACE_OP_PRIMARY_RETAIN, (struct trace_handles){.object = PRIMARY});
    handles(TRACE_OP_PRIMARY_RELEASE, (struct trace_handles){0});
}

static void destroy_context(uint64_t fresh)
{
    handles(TRACE_OP_CONTEXT_CREATE, (struct trace_handles){.object = fresh});
    enter_context(context + 1, fresh);
    fill_context(fresh);
    handles(TRACE_OP_CONTEXT_DESTROY, (struct trace_handles){.object = fresh});
}

static void destroy_green_context(uint64_t fresh)
{
    handles(TRACE_OP_GREEN_CREATE, (struct trace_handles){.object = fresh});
    handles(TRACE_OP_GREEN_CONTEXT, (struct trace_handles){.object = fresh + 1, .event = fresh});
    handles(TRACE_OP_STREAM_CREATE, (struct trace_handles){.stream = fresh, .object = fresh});
    enter_context(context + 1, fresh + 1);
    handles(TRACE_OP_STREAM_CREATE, (struct trace_handles){.stream = fresh + 1});
    handles(TRACE_OP_CONTEXT_DESTROY, (struct trace_handles){.object = fresh});
}

static void unload_module(uint64_t fresh)
{
    memory(TRACE_OP_ALLOCATE, fresh, TRACE_MEMORY_GLOBAL, fresh);
    handles(TRACE_OP_MODULE_UNLOAD, (struct trace_handles){.object = fresh});
}

static void free_flagged_memory(uint64_t fresh)
{
    memory(TRACE_OP_ALLOCATE, fresh, TRACE_MEMORY_DEVICE, 0);
    memory(TRACE_OP_SYNC_MEMOPS, fresh + 8, 0, 0);
    memory(TRACE_OP_FREE, fresh, TRACE_MEMORY_DEVICE, 0);
}

static void define_graph(uint64_t graph, uint64_t node)
{
    handles(TRACE_OP_GRAPH_DEFINE, (struct trace_handles){.object = graph});
    handles(TRACE_OP_GRAPH_NODE, (struct trace_handles){.object = graph, .event = node});
    handles(TRACE_OP_GRAPH_EDGES, (struct trace_handles){.object = graph});
    handles(TRACE_OP_GRAPH_ENABLE, (struct trace_handles){.object = graph, .event = node});
    handles(TRACE_OP_GRAPH_CHANGE, (struct trace_handles){.object = graph});
}

static void update_graph(uint64_t fresh)
{
    define_graph(GRAPH, fresh);
}

static void update_node(uint64_t fresh)
{
    static uint64_t node;

    if (!node)
        define_graph(GRAPH, node = fresh);
    handles(TRACE_OP_GRAPH_NODE, (struct trace_handles){.object = GRAPH, .event = node});
}

static void instantiate_again(uint64_t fresh)
{
    define_graph(fresh, fresh);
    handles(TRACE_OP_GRAPH_DESTROY, (struct trace_handles){.object = fresh});
}

static void leak_buffer_and_event(uint64_t fresh)
{
    memory(TRACE_OP_ALLOCATE, fresh, TRACE_MEMORY_DEVICE, 0);
    handles(TRACE_OP_EVENT_CREATE, (struct trace_handles){.event = fresh});
}

static void open_ring(void)
{
    ck_assert(ring_open(scratch_folder(), SMALLEST_RING, compact_state));
    writer = writer_new();
    enter_context(PRIMARY, PRIMARY);
}

static void run(void (*round)(uint64_t fresh))
{
    for (uint64_t i = 1; i <= ROUNDS; i++)
        round(i << 20);
    ck_assert_uint_le(TRACE_HEADER_SIZE + ring_header()->chunk_count * TRACE_CHUNK_SIZE, SMALLEST_RING);
    ck_assert_uint_gt(ring_header()->horizon, 0);
    ck_assert(ring_is_open());
}

static unsigned count_old_calls(enum trace_op op)
{
    struct trace *trace = trace_open(file_path(), NULL);
    unsigned count = 0;

    for (const struct call *call; (call = trace_next(trace)) && call->head.entry <= ring_header()->horizon;)
        count += call->head.record.op == op && call_succeeded(call);
    trace_close(trace);
    return count;
}

static void (*const churns[])(uint64_t) = {reset_device,          retain_and_release, destroy_context,
                                           destroy_green_context, unload_module,      free_flagged_memory,
                                           update_graph,          update_node,        instantiate_again};

TABLE_TEST(ended_state_takes_no_room, churns)
{
    open_ring();
    run(churns[row]);
    ck_assert_uint_eq(ring_header()->forgotten_objects, 0);
}

TEST(a_leak_is_forgotten_and_counted)
{
    open_ring();
    handles(TRACE_OP_STREAM_CREATE, (struct trace_handles){.stream = 1});
    run(leak_buffer_and_event);
    ck_assert_uint_eq(count_old_calls(TRACE_OP_STREAM_CREATE), 1);
    ck_assert_uint_eq(count_old_calls(TRACE_OP_ALLOCATE) + count_old_calls(TRACE_OP_EVENT_CREATE) +
                          ring_header()->forgotten_objects + 1,
                      ring_header()->horizon / 2);
}

static void define_everything(uint64_t fresh)
{
    static const enum trace_record_type types[] = {TRACE_MODULE, TRACE_STACK,   TRACE_SCRIPT_FRAME,
                                                   TRACE_KERNEL, TRACE_LIBRARY, TRACE_MEASUREMENT};
    static const uint64_t fixed[8];

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        define(types[i], fixed, sizeof fixed, &fresh, sizeof fresh);
    leak_buffer_and_event(fresh);
}

static void define_other_things(uint64_t fresh)
{
    define_everything(~fresh);
}

TEST(new_definitions_fill_neither_ring_nor_heap)
{
    open_ring();
    run(define_everything);

    size_t heap = mallinfo2().uordblks;
    run(define_other_things);
    ck_assert_uint_le(mallinfo2().uordblks, heap + TRACE_CHUNK_SIZE);
    ck_assert_uint_eq(ring_header()->flags, TRACE_FILE_STACKS_DROPPED | TRACE_FILE_KERNELS_DROPPED);
}

TEST(recording_stops_before_a_context_would_lack_an_id)
{
    struct trace_context record = {0};

    ck_assert(ring_open(scratch_folder(), 0, compact_state));
    ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
    while (define(TRACE_CONTEXT, &record, sizeof record, "", 0))
        record.handle++;
    ck_assert_uint_eq(record.handle, UINT16_MAX - 1);
    ck_assert_uint_eq(ring_header()->flags, TRACE_FILE_STOPPED);
}

TEST(a_shared_call_can_outlast_the_ring)
{
    struct writer *slow = writer_new();

    open_ring();
    for (int i = 0; i < SMALLEST_RING / TRACE_CHUNK_SIZE; i++) {
        writer = writer_new();
        handles(TRACE_OP_EVENT_CREATE, (struct trace_handles){.event = i});
    }
    begin_op(slow, (struct trace_call){.record.op = TRACE_OP_STREAM_CREATE}, &(struct trace_handles){0},
             sizeof(struct trace_handles));
    run(unload_module);
    ck_assert_uint_eq(count_old_calls(TRACE_OP_STREAM_CREATE), 0);
    end_call(slow);
    run(unload_module);
    ck_assert_uint_eq(count_old_calls(TRACE_OP_STREAM_CREATE), 1);
}
