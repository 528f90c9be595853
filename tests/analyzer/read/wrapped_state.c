/* Synthetic programs that make and end every kind of object, written through the recorder's ring. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"
#include "tests/analyzer/read/wrapped.h"
#include "tests/support/files.h"
#include "tests/support/tracing.h"

enum {
    SEEDS = 24,
    STEPS = 300,
    THREADS = 5,
    PIECES = 6,
    RESERVED = NEW_BUFFER + 0x1000000,
    WHILES_TO_WRAP = 10
};

static json_t *report_through_ring(const char *size)
{
    g_autofree char *folder = scratch_folder();
    g_autofree char *program = write_program();

    output_of(STRINGS(built_path("tests/rerecord"), program, folder, size));
    return report_on_trace(list_folder(folder)->pdata[0]);
}

static void pass_a_while(void)
{
    add_call("cuMemGetInfo", TRACE_OP_OTHER, 0);
}

/* On a thread of its own, so that the others go on holding their chunks. */
static void wrap(void)
{
    on_thread(WORKER);
    for (int i = 0; i < WHILES_TO_WRAP; i++)
        pass_a_while();
    on_thread(MAIN_THREAD);
}

#define assert_wrapped_findings(expected)                                                                    \
    do {                                                                                                     \
        assert_findings(expected);                                                                           \
        ck_assert_str_eq(findings_in(report_through_ring("1M"), false), expected);                           \
    } while (0)

/* Whether the main thread's calls so far stay in its chunk, or are compacted. */
static const bool moves_on[] = {false, true};

static void wrap_after(bool main_thread_moves_on)
{
    if (main_thread_moves_on)
        pass_a_while();
    wrap();
}

static void define_branches(void)
{
    instantiate_graph();
    as_node(FIRST_NODE, fill(BUFFER, 0));
    as_node(SECOND_NODE, fill(BUFFER, 0));
}

static void set_node(enum test_node node, uint64_t target)
{
    struct call *action = fill(target, 0);
    uint16_t api = action->head.api;

    as_node(node, action);
    action->head.api = api;
}

TABLE_TEST(a_node_keeps_its_last_parameters, moves_on)
{
    new_program();
    define_branches();
    set_node(SECOND_NODE, OTHER_BUFFER);
    set_node(FIRST_NODE, MANAGED);
    set_node(FIRST_NODE, OTHER_BUFFER);
    wrap_after(moves_on[row]);
    launch_graph(STREAM_A);
    assert_wrapped_findings(RACE);
}

TABLE_TEST(a_node_stays_disabled_through_an_update, moves_on)
{
    new_program();
    define_branches();
    on_graph(TRACE_OP_GRAPH_ENABLE, SECOND_NODE);
    define_branches();
    wrap_after(moves_on[row]);
    launch_graph(STREAM_A);
    assert_wrapped_findings(CLEAN);
}

TABLE_TEST(peer_access_outlives_a_second_retain, moves_on)
{
    new_program();
    enable_peer(SECOND_GPU);
    retain_primary(SECOND_GPU);
    wrap_after(moves_on[row]);
    in_context(SECOND_GPU);
    allocate_at(NEW_BUFFER);
    in_context(FIRST_GPU);
    launch(WRITER, NEW_BUFFER, 1, STREAM_A);
    assert_wrapped_findings(CLEAN);
}

TEST(an_idle_thread_revives_nothing)
{
    new_program();
    register_host(PAGEABLE, BUFFER_SIZE / 2);
    on_thread(WORKER);
    release(PAGEABLE);
    register_host(PAGEABLE, BUFFER_SIZE / 2);
    on_thread(MAIN_THREAD);
    release(PAGEABLE);
    register_host(PAGEABLE, BUFFER_SIZE / 2);
    on_thread(WORKER);
    release(PAGEABLE);
    wrap();
    copy_async(BUFFER, PAGEABLE, STREAM_A);
    ck_assert_str_eq(text_at(report_through_ring("1M"), "findings/0/rule"), "pageable-copy");
}

static uint64_t pick(GRand *random, uint64_t one, uint64_t other)
{
    return g_rand_boolean(random) ? one : other;
}

static void change_graph(GRand *random, uint64_t buffer)
{
    enum test_node node = pick(random, FIRST_NODE, SECOND_NODE);

    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        on_graph(TRACE_OP_GRAPH_DESTROY, 0);
        /* fall through */
    case 1:
        define_branches();
        if (g_rand_boolean(random))
            add_edge(FIRST_NODE, SECOND_NODE);
        break;
    case 2:
        on_graph(TRACE_OP_GRAPH_ENABLE, node)->handles.flags = g_rand_boolean(random);
        break;
    default:
        set_node(node, buffer);
    }
}

static void allocate_again(GRand *random, uint64_t buffer, uint64_t stream)
{
    sync_context();
    release(buffer);

    struct call *allocation = allocate_at(buffer);
    if (g_rand_boolean(random)) {
        flagged(allocation, TRACE_CALL_ASYNC)->memory.kind = TRACE_MEMORY_POOL;
        allocation->memory.stream = stream;
    }
}

/* What a random program holds besides its buffers: pieces of one reserved range, and another process's
 * memory. */
static struct {
    bool is_mapped[PIECES];
    int opens;
} held;

static uint64_t piece_at(int piece)
{
    return RESERVED + (uint64_t)piece * BUFFER_SIZE;
}

/* An unmap takes the next piece along if it can. */
static void map_or_unmap(int piece)
{
    bool maps = !held.is_mapped[piece];
    int count = !maps && piece + 1 < PIECES && held.is_mapped[piece + 1] ? 2 : 1;

    with_memory(maps ? "cuMemMap" : "cuMemUnmap", maps ? TRACE_OP_MAP : TRACE_OP_UNMAP, piece_at(piece),
                (uint64_t)count * BUFFER_SIZE, 0);
    while (count--)
        held.is_mapped[piece + count] = maps;
}

static void open_or_close(bool opens)
{
    struct call *call =
        with_memory(opens ? "cuIpcOpenMemHandle" : "cuIpcCloseMemHandle",
                    opens ? TRACE_OP_ALLOCATE : TRACE_OP_FREE, NEW_BUFFER, BUFFER_SIZE, TRACE_MEMORY_FOREIGN);

    call->memory.flags = opens ? TRACE_MEMORY_COUNTED : 0;
    held.opens += opens ? 1 : -1;
}

static void take_step(GRand *random)
{
    uint64_t stream = g_rand_int_range(random, STREAM_A, BLOCKING_B + 1);
    uint64_t buffer = pick(random, BUFFER, OTHER_BUFFER), event = pick(random, EVENT, OTHER_EVENT);

    on_thread(MAIN_THREAD + g_rand_int_range(random, 0, THREADS));
    switch (g_rand_int_range(random, 0, 17)) {
    case 0:
        pass_a_while();
        break;
    case 1:
        destroy_stream(stream);
        create_stream(stream, pick(random, CU_STREAM_NON_BLOCKING, 0));
        break;
    case 2:
        destroy_event(event);
        create_event(event, 0);
        break;
    case 3:
        allocate_again(random, buffer, stream);
        break;
    case 4:
        with_memory("cuPointerSetAttribute", TRACE_OP_SYNC_MEMOPS, buffer + 8, 0, 0)->memory.flags = 1;
        break;
    case 5:
        change_graph(random, buffer);
        break;
    case 6:
        launch_graph(stream);
        break;
    case 7:
        launch(pick(random, READER, WRITER), buffer, 1, stream);
        break;
    case 8:
        copy_async(buffer, PINNED, stream);
        break;
    case 9:
        fill_sync(buffer);
        break;
    case 10:
        record_on(event, stream);
        wait_event(pick(random, STREAM_A, STREAM_B), event);
        break;
    case 11:
        sync_stream(stream);
        break;
    case 12:
        map_or_unmap(g_rand_int_range(random, 0, PIECES));
        break;
    case 13:
        open_or_close(!held.opens || g_rand_boolean(random));
        break;
    case 14:
        with_handles("cuDevicePrimaryCtxSetFlags", TRACE_OP_PRIMARY_FLAGS,
                     (struct trace_handles){.flags = pick(random, CU_CTX_SYNC_MEMOPS, 0)});
        break;
    default:
        sync_context();
    }
}

static void run_at_random(int seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);

    new_program();
    memset(&held, 0, sizeof held);
    with_memory("cuMemAddressReserve", TRACE_OP_ALLOCATE, RESERVED, (uint64_t)PIECES * BUFFER_SIZE,
                TRACE_MEMORY_RESERVED);
    define_branches();
    for (int i = 0; i < STEPS; i++)
        take_step(random);
}

REPEATED_TEST(wrap_invents_nothing_in_a_faulty_program, SEEDS)
{
    run_at_random(row);

    json_t *whole = report_through_ring("0"), *wrapped = report_through_ring("1M");
    ck_assert_int_gt(number_at(wrapped, "traces/0/lost"), 0);
    assert_has_findings_of(whole, wrapped, 0);
}

/* Each of these gives a finding, or none, that depends on what is known of one object. */
static void misuse_every_live_object(void)
{
    for (uint64_t stream = STREAM_A; stream <= BLOCKING_B; stream++) {
        fill_sync(stream % 2 ? BUFFER : OTHER_BUFFER);
        fill(stream % 2 ? BUFFER : OTHER_BUFFER, stream);
        sync_context();
    }
    for (uint64_t event = EVENT; event <= OTHER_EVENT; event++) {
        destroy_event(event);
        fails(sync_event(event), CUDA_ERROR_INVALID_HANDLE);
    }
    for (int piece = PIECES; piece--;) {
        if (held.is_mapped[piece]) {
            map_or_unmap(piece);
            fails(with_stale_target(fill(piece_at(piece), STREAM_A)), CUDA_ERROR_INVALID_VALUE);
        }
    }
    while (held.opens) {
        open_or_close(false);
        launch(WRITER, NEW_BUFFER, 1, STREAM_A);
        sync_context();
    }
}

REPEATED_TEST(wrap_keeps_every_live_object, SEEDS)
{
    run_at_random(row);
    sync_context();
    for (int thread = 0; row % 2 && thread < THREADS; thread++) {
        on_thread(MAIN_THREAD + thread);
        pass_a_while();
    }
    wrap();

    uint32_t first_line = sync_context()->head.stack;
    misuse_every_live_object();

    json_t *whole = report_through_ring("0"), *wrapped = report_through_ring("1M");
    assert_has_findings_of(whole, wrapped, 0);
    ck_assert_uint_gt(assert_has_findings_of(wrapped, whole, first_line), 0);
}

TEST(what_was_dropped_is_reported_and_never_blamed)
{
    new_program();
    fill(NEW_BUFFER, STREAM_A);
    fill(NEW_BUFFER, STREAM_B);
    assert_findings(RACE);
    program_header()->forgotten_objects = 7;
    assert_findings(UNDECIDED);
    ck_assert_int_eq(unchecked_count("lost-objects"), 7);

    new_program();
    copy_sync(BUFFER, PAGEABLE)->head.stack = 0;
    fill(BUFFER, STREAM_A);
    ck_assert_str_ne(findings_without_notes(report_on_program()), CLEAN);
    program_header()->flags |= TRACE_FILE_STACKS_DROPPED;
    ck_assert_str_eq(findings_without_notes(report_on_program()), CLEAN);
    ck_assert_int_eq(unchecked_count("lost-stacks"), 1);

    new_program();
    fill(BUFFER, STREAM_A);
    launch(0, 0, 0, STREAM_B);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
    program_header()->flags |= TRACE_FILE_KERNELS_DROPPED;
    assert_findings(LIKELY_RACE);
    ck_assert_int_eq(unchecked_count("lost-kernels"), 1);
}
