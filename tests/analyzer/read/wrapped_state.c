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

static void take_step(GRand *random)
{
    uint64_t stream = g_rand_int_range(random, STREAM_A, BLOCKING_B + 1);
    uint64_t buffer = pick(random, BUFFER, OTHER_BUFFER), event = pick(random, EVENT, OTHER_EVENT);

    on_thread(MAIN_THREAD + g_rand_int_range(random, 0, THREADS));
    switch (g_rand_int_range(random, 0, 14)) {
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
    default:
        sync_context();
    }
}

REPEATED_TEST(wrap_invents_nothing_in_a_faulty_program, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);

    new_program();
    define_branches();
    for (int i = 0; i < STEPS; i++)
        take_step(random);

    json_t *whole = report_through_ring("0"), *wrapped = report_through_ring("1M");
    ck_assert_int_gt(number_at(wrapped, "traces/0/lost"), 0);
    assert_invents_nothing(wrapped, whole);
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
    assert_findings(CLEAN);
    ck_assert_int_eq(unchecked_count("lost-kernels"), 1);
}
