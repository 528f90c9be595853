/* Which kernels a fault is laid at. Those that need machine code are in testapps/faults.cu. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"

#define FAULT       "error api-misuse/device-fault"
#define READER_NAME "reader(float const*, long)"
#define WRITER_NAME "writer(float*, long)"
#define HEAP        UINT64_C(0x55550000a000)

static struct call *faulting(struct call *call)
{
    return fails(call, CUDA_ERROR_ILLEGAL_ADDRESS);
}

static struct call *innocent_launch(void)
{
    return launch(READER, OTHER_BUFFER, 1, STREAM_A);
}

TEST(a_fault_is_reported_once_with_the_newest_kernel_first)
{
    new_program();
    innocent_launch();
    launch(WRITER, BUFFER, 0, STREAM_A);
    faulting(sync_context());
    faulting(release(BUFFER));
    assert_findings(FAULT);
    assert_says("sites/0/kernel", WRITER_NAME);
    assert_says("sites/1/kernel", READER_NAME);
    assert_says("sites/2/role", "call");
    assert_says("why", "no argument");
}

static const struct {
    enum test_kernel kernel;
    int fault;
    uint64_t pointer;
    const char *reason;
} culprits[] = {
    {WRITER, CUDA_ERROR_ILLEGAL_ADDRESS, 0, "argument 1 is null"},
    {WRITER, CUDA_ERROR_ILLEGAL_ADDRESS, HEAP, "(0x55550000a000) is no CUDA memory"},
    {WRITER, CUDA_ERROR_LAUNCH_FAILED, 0xdeadbeefdeadbeef, "is a wild pointer"},
    {WRITER, CUDA_ERROR_MISALIGNED_ADDRESS, BUFFER + 2, "aligned to only 2 bytes"},
    {OPAQUE, CUDA_ERROR_ILLEGAL_ADDRESS, HEAP, "if it is a pointer"},
};

TABLE_TEST(a_bad_argument_comes_first, culprits)
{
    new_program();
    innocent_launch();
    on_thread(WORKER);
    launch(culprits[row].kernel, culprits[row].pointer, 0, STREAM_B);
    on_thread(MAIN_THREAD);
    innocent_launch();
    fails(query_stream(STREAM_A), culprits[row].fault);
    assert_says("sites/0/detail", culprits[row].reason);
    ck_assert_int_eq(number_at(report_on_program(), "findings/0/sites/0/thread"), WORKER);
}

TEST(a_pointer_outranks_a_number_that_looks_like_one)
{
    new_program();
    launch(WRITER, 0, 0, STREAM_A);
    launch(READER, BUFFER, HEAP, STREAM_A);
    faulting(sync_context());
    assert_says("sites/0/kernel", WRITER_NAME);
}

TEST(the_end_of_an_allocation_is_no_wild_pointer)
{
    new_program();
    launch(WRITER, BUFFER + BUFFER_SIZE, 0, STREAM_A);
    faulting(sync_context());
    assert_says("why", "no argument");
}

TEST(an_assert_is_not_laid_at_a_pointer)
{
    new_program();
    release(BUFFER);
    launch(WRITER, BUFFER, 0, STREAM_A);
    innocent_launch();
    fails(sync_context(), CUDA_ERROR_ASSERT);
    assert_findings(FAULT "; warning lifetime/use-after-free");
    assert_says("sites/0/kernel", READER_NAME);
}

TEST(a_repeated_use_after_free_is_confirmed_with_the_other_kernels)
{
    new_program();
    release(BUFFER);
    struct call *first = launch(WRITER, BUFFER, 0, STREAM_A);
    sync_context();
    from_line_of(launch(WRITER, BUFFER, 0, STREAM_A), first);
    innocent_launch();
    faulting(sync_context());
    assert_findings("error lifetime/use-after-free x2");
    assert_says("sites/0/kernel", WRITER_NAME);
    assert_says("sites/3/kernel", READER_NAME);
}

TEST(finished_kernels_and_those_of_other_devices_are_no_suspects)
{
    new_program();
    launch(WRITER, 0, 0, STREAM_A);
    sync_stream(STREAM_A);
    in_context(SECOND_GPU);
    launch(WRITER, 0, 0, LEGACY);
    in_context(FIRST_GPU);
    innocent_launch();
    faulting(copy_sync(PINNED, BUFFER));
    assert_says("sites/0/kernel", READER_NAME);
    assert_says("sites/1/role", "call");
}

TEST(repeats_merge_and_the_list_is_bounded)
{
    new_program();
    struct call *first = launch(WRITER, 0, 0, STREAM_A);
    for (int i = 0; i < 20; i++) {
        from_line_of(launch(WRITER, BUFFER, 0, STREAM_A), first);
        innocent_launch();
    }
    faulting(sync_context());
    assert_says("sites/0/detail", "is null");
    ck_assert_int_eq(number_at(report_on_program(), "findings/0/sites/0/count"), 21);
    assert_says("sites/8/role", "call");
    assert_says("why", "not listed: 13");
}

TEST(a_kernel_launched_during_the_failing_call_is_a_suspect)
{
    new_program();
    innocent_launch();
    struct call *wait = faulting(sync_stream(STREAM_A));
    on_thread(WORKER);
    launch(WRITER, 0, 0, STREAM_B);
    returns_here(wait);
    assert_says("sites/0/kernel", WRITER_NAME);
}

static const struct {
    uint64_t pointer;
    const char *likeliest;
} failing_launches[] = {{BUFFER, READER_NAME}, {HEAP, WRITER_NAME}};

TABLE_TEST(the_launch_that_returns_the_error_needs_a_reason, failing_launches)
{
    new_program();
    innocent_launch();
    faulting(launch(WRITER, failing_launches[row].pointer, 0, STREAM_A));
    assert_says("sites/0/kernel", failing_launches[row].likeliest);
}

TEST(a_node_is_named_with_the_launch_of_its_graph)
{
    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, launch(WRITER, HEAP, 0, 0));
    launch_graph(STREAM_B);
    innocent_launch();
    faulting(sync_context());
    assert_says("sites/0/kernel", WRITER_NAME);
    assert_says("sites/0/place", "in a graph");
    assert_says("sites/2/role", "graph");
}

TEST(an_unknown_graph_is_a_suspect)
{
    new_program();
    launch_graph(STREAM_A);
    faulting(sync_context());
    assert_says("sites/0/detail", "kernels are not known");
}
