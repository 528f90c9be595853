/* Programs that are long, wide or never wait: the model stays small, and races are still found. */
#include "analyzer/checks/analysis.h"
#include "analyzer/model/model.h"
#include "analyzer/model/objects/graphs.h"
#include "analyzer/model/objects/handles.h"
#include "analyzer/model/order/pending.h"
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"
#include "tests/support/nvdisasm.h"

enum {
    FIRST_HANDLE = 0x10000,
    MANY = 3 * MOST_ABANDONED_TIMELINES,
    CROWD = 100,
    FEW = 100, /* any bound that does not follow MANY */
};

static void refuse_conflicts(void *data, const struct conflict *conflicts, size_t count)
{
    (void)data, (void)conflicts;
    ck_abort_msg("%zu conflicts in a correct program", count);
}

static const struct model *model_of_program(void)
{
    struct trace *trace = trace_open(write_program(), NULL);
    struct model *model = model_new(trace, symbols_new(trace), kernel_reader_new(trace),
                                    (struct observer){.conflicts = refuse_conflicts});

    model_run(model, trace);
    return model;
}

static unsigned widest_clock(const struct model *model)
{
    const struct stream *stream = table_get(&model->streams, STREAM_A);

    return MAX(clock_width(&stream->clock), clock_width(&find_context(model, FIRST_GPU)->all));
}

static unsigned size_of(const struct interval *tree)
{
    return tree ? 1 + size_of(tree->below[0]) + size_of(tree->below[1]) : 0;
}

static void order_streams(uint64_t earlier, uint64_t later)
{
    record_on(EVENT, earlier);
    wait_event(later, EVENT);
}

static void fork_and_join(uint64_t stream)
{
    create_stream(stream, CU_STREAM_NON_BLOCKING);
    order_streams(STREAM_A, stream);
    fill(BUFFER, stream);
    order_streams(stream, STREAM_A);
    destroy_stream(stream);
}

static void work_and_wait(uint64_t stream)
{
    create_stream(stream, CU_STREAM_NON_BLOCKING);
    fill(BUFFER, stream);
    sync_stream(stream);
    destroy_stream(stream);
}

static void run_a_thread(uint64_t id)
{
    on_thread(id);
    fill(BUFFER, PER_THREAD);
    add_call("exit", TRACE_OP_THREAD_EXIT, 0);
    on_thread(MAIN_THREAD);
    fill(BUFFER, LEGACY);
}

static void await_another_process(uint64_t unused)
{
    (void)unused;
    on_stream("cuWaitExternalSemaphoresAsync", TRACE_OP_AWAIT, STREAM_A, 0);
}

static void use_a_context(uint64_t unused)
{
    (void)unused;
    create_context();
    in_context(OWN_CONTEXT);
    fill(PINNED, PER_THREAD);
    destroy_context();
    in_context(FIRST_GPU);
}

static void (*const rounds[])(uint64_t) = {fork_and_join, work_and_wait, run_a_thread, await_another_process,
                                           use_a_context};

TABLE_TEST(what_is_short_lived_leaves_no_timeline_behind, rounds)
{
    new_program();
    for (uint64_t i = 0; i < MANY; i++)
        rounds[row](FIRST_HANDLE + i);

    const struct model *model = model_of_program();
    ck_assert_uint_lt(model->timelines->len, FEW);
    ck_assert_uint_lt(widest_clock(model), 2 * FEW);
    ck_assert_uint_eq(model->threads.count, 1);
    ck_assert_uint_eq(model->gaps.forgotten_conflicts, 0);
}

TEST(a_race_is_found_on_an_inherited_timeline)
{
    new_program();
    for (uint64_t i = 0; i < 2 * FEW; i++)
        fork_and_join(FIRST_HANDLE + i);
    create_stream(NEW_STREAM, CU_STREAM_NON_BLOCKING);
    order_streams(STREAM_A, NEW_STREAM);
    fill(OTHER_BUFFER, NEW_STREAM);
    assert_findings(CLEAN);
    fill(OTHER_BUFFER, STREAM_A);
    assert_findings(RACE);
}

static void abandon_streams(void)
{
    for (uint64_t stream = FIRST_HANDLE; stream < FIRST_HANDLE + MANY; stream++) {
        create_stream(stream, CU_STREAM_NON_BLOCKING);
        launch(READER, stream == FIRST_HANDLE ? BUFFER : OTHER_BUFFER, 0, stream);
        destroy_stream(stream);
    }
}

TEST(streams_that_nobody_waits_for_are_capped_and_the_loss_is_reported)
{
    new_program();
    abandon_streams();
    ck_assert_uint_lt(model_of_program()->timelines->len, MOST_ABANDONED_TIMELINES + FEW);
    fill(BUFFER, STREAM_A);
    assert_findings(CLEAN);
    ck_assert_int_gt(unchecked_count("forgotten-operations"), 0);
}

TEST(ended_handles_are_capped_and_the_newest_is_still_known)
{
    uint64_t end = FIRST_HANDLE + MOST_ENDED_HANDLES + 2 * FEW;

    new_program();
    for (uint64_t handle = FIRST_HANDLE; handle < end; handle++) {
        create_stream(handle, 0);
        destroy_stream(handle);
        create_event(handle, 0);
        destroy_event(handle);
    }

    const struct model *model = model_of_program();
    ck_assert_uint_lt(model->streams.count, MOST_ENDED_HANDLES + FEW);
    ck_assert_uint_lt(model->events.count, MOST_ENDED_HANDLES + FEW);
    fails(sync_stream(end - 1), CUDA_ERROR_INVALID_HANDLE);
    assert_findings("error lifetime/use-after-destroy");
}

static void read_on_many_streams(unsigned times)
{
    new_program();
    for (unsigned i = 0; i < CROWD; i++)
        create_stream(FIRST_HANDLE + i, CU_STREAM_NON_BLOCKING);
    for (unsigned i = 0; i < CROWD * times; i++)
        launch(READER, BUFFER, 0, FIRST_HANDLE + i % CROWD);
}

TEST(a_crowd_of_readers_keeps_one_access_each)
{
    read_on_many_streams(20);

    struct model *model = (struct model *)model_of_program();
    ck_assert_uint_eq(size_of(regions_at(&model->regions, BUFFER)->accesses), CROWD);
}

TEST(streams_forked_from_one_share_what_it_knows)
{
    read_on_many_streams(1);
    for (unsigned round = 0; round < 3; round++) {
        for (unsigned i = 0; i < CROWD; i++)
            order_streams(FIRST_HANDLE + i, STREAM_A);
        fill(BUFFER, STREAM_A);
        record_on(EVENT, STREAM_A);
        for (unsigned i = 0; i < CROWD; i++) {
            wait_event(FIRST_HANDLE + i, EVENT);
            launch(READER, BUFFER, 0, FIRST_HANDLE + i);
        }
    }

    const struct model *model = model_of_program();
    /* Its own work, and the last of the stream that it was forked from. */
    for (unsigned i = 0; i < CROWD; i++)
        ck_assert_uint_le(((struct stream *)table_get(&model->streams, FIRST_HANDLE + i))->clock.own.count,
                          2);
}

REPEATED_TEST(the_one_unordered_reader_in_a_crowd_is_found, 10)
{
    unsigned missed = row * (CROWD - 1) / 9;

    read_on_many_streams(2);
    for (unsigned i = 0; i < CROWD; i++)
        if (i != missed)
            order_streams(FIRST_HANDLE + i, STREAM_A);
    launch(WRITER, BUFFER, 0, STREAM_A);
    assert_findings(LIKELY_RACE);
}

TEST(a_free_sees_the_work_of_a_crowd)
{
    read_on_many_streams(1);
    for (unsigned i = 0; i < CROWD - 1; i++)
        sync_stream(FIRST_HANDLE + i);
    release(BUFFER);
    assert_findings("note lifetime/free-while-in-use");
}

TEST(a_read_of_the_whole_finds_the_one_piece_that_was_not_waited_for)
{
    new_program();
    for (unsigned i = 0; i < CROWD; i++)
        sized(fill(BUFFER + i, STREAM_A), 1);
    order_streams(STREAM_A, STREAM_B);
    sized(fill(BUFFER + CROWD, STREAM_C), 1);
    order_streams(STREAM_C, STREAM_B);
    sized(fill(BUFFER + CROWD + 1, STREAM_C), 1);
    copy_async(OTHER_BUFFER, BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_flood_on_one_stream_does_not_push_out_the_work_of_another)
{
    new_program();
    fill(BUFFER, STREAM_A);
    for (size_t i = 0; i < MOST_PENDING_BYTES / sizeof(struct operation); i++)
        fill(OTHER_BUFFER, STREAM_B);
    ck_assert_uint_le(model_of_program()->pending_bytes, MOST_PENDING_BYTES + BUFFER_SIZE);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_race_after_many_calls_is_found)
{
    new_program();
    for (unsigned i = 0; i < 3 * SCOUTED_CALLS / 2; i++)
        sync_stream(STREAM_A);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(code_that_is_first_needed_late_is_read_on_the_spot)
{
    struct trace *trace = trace_open("tests/frozen/v1/raw.ctrace", NULL);
    struct kernel_reader *kernels = kernel_reader_new(trace);
    unsigned read = 0;

    g_setenv("CUDATRACE_NVDISASM", nvdisasm_path(), true);
    ck_assert(!kernel_reader_load_wanted(kernels));
    for (const struct call *call; (call = trace_next(trace));)
        read += call->head.record.op == TRACE_OP_LAUNCH && kernel_reader_footprint(kernels, call);
    ck_assert_uint_eq(read, 2);
    ck_assert(!kernel_reader_load_wanted(kernels));
}

static const bool branches_rejoin[] = {false, true};

/* The side branch is listed first, so that it is the one that a plain walk would take for the chain. */
TABLE_TEST(a_chain_with_a_branch_on_each_node_has_narrow_clocks, branches_rejoin)
{
    const int last = FIRST_NODE + 3 * 10 * FEW;

    new_program();
    instantiate_graph();
    for (int node = FIRST_NODE; node <= last; node++)
        as_node(node, sized(fill(BUFFER + node - FIRST_NODE, 0), 1));
    for (int node = FIRST_NODE; node < last; node += 3) {
        add_edge(node, node + 1);
        add_edge(node, node + 2);
        add_edge(node + 2, node + 3);
        if (branches_rejoin[row])
            add_edge(node + 1, node + 3);
    }

    uint64_t handle = launch_graph(STREAM_A)->handles.object;
    const GPtrArray *nodes = find_graph(model_of_program(), handle)->nodes;
    for (unsigned i = 0; i < nodes->len; i++)
        ck_assert_uint_le(clock_width(&((const struct node *)nodes->pdata[i])->clock), 2);
}
