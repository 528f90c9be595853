/* summary: its figures, against programs whose numbers are known. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/views/views.h"

static json_t *summary_of(const char *path)
{
    return json_at(json_of(cudatrace("summary", "--format=json", path)), "traces/0");
}

#define assert_summary(expected) assert_json(summary_of(write_program()), expected)

/* The numbers follow from the sources in testapps/, whose buffers have 1024 bytes. */
static const struct {
    const char *trace, *figures;
} recorded[] = {
    {"pitched_rows.interleaved_columns",
     "{'copies': [{'direction': 'device-to-host', 'host_memory': 'pageable', 'count': 8, 'bytes': 8192},"
     " {'direction': 'host-to-device', 'host_memory': 'pinned', 'count': 1, 'bytes': 4096}],"
     " 'memsets': [{'target': 'device', 'count': 2, 'bytes': 12288}]}"},
    {"pitched_rows.overlapping_slabs",
     "{'copies': [{'direction': 'host-to-device', 'count': 2, 'bytes': 10240}, {'bytes': 8192}]}"},
    {"stream_operations.batch",
     "{'copies': [{'direction': 'host-to-device', 'host_memory': 'pinned', 'count': 2, 'bytes': 2048}, {}]}"},
    {"graphs.memory_nodes",
     "{'kernels': [{'name': 'spin()', 'launches': 2}, {'launches': 2}, {'launches': 2}],"
     " 'devices': [{'device': 0, 'peak_bytes': 3072}], 'memory': [{'kind': 'device', 'leaked_bytes': 2048},"
     " {'kind': 'pool', 'allocations': 2, 'peak_bytes': 1024, 'leaked_bytes': 0}]}"},
    {"allocators.default_pool", "{'memory': [{}, {'kind': 'pool', 'device': 0, 'allocations': 2, "
                                "'peak_bytes': 2048, 'leaked_bytes': 1024}]}"},
    {"allocators.mapped_again",
     "{'memory': [{}, {}, {'kind': 'mapped', 'allocations': 4, 'peak_bytes': 4194304, 'leaked_bytes': 0}]}"},
    {"lifetime.recreated",
     "{'contexts': [{'number': 1, 'ended': true}, {'number': 2, 'ended': false}], 'leaks': []}"},
};

TABLE_TEST(figures_of_programs_on_a_gpu, recorded)
{
    assert_json(summary_of(recorded_trace(recorded[row].trace)), recorded[row].figures);
}

TEST(a_captured_launch_is_one_call)
{
    json_t *calls = json_at(summary_of(recorded_trace("graphs.memory_nodes")), "calls"), *call;
    json_int_t launches = 0, instantiations = 0;
    size_t index;

    json_array_foreach (calls, index, call) {
        launches += g_str_equal(text_at(call, "driver_call"), "cuLaunchKernel") * number_at(call, "count");
        instantiations +=
            g_str_has_prefix(text_at(call, "driver_call"), "cuGraphInst") * number_at(call, "count");
    }
    ck_assert_int_eq(launches, 3);
    ck_assert_int_eq(instantiations, 1);
}

TEST(calls_come_by_time)
{
    new_program();
    name_thread(WORKER, "loader");
    on_thread(WORKER);
    sync_context()->head.duration = 5000000;
    fails(sync_context(), CUDA_ERROR_INVALID_CONTEXT)->head.duration = 2500000;
    fails(query_stream(STREAM_B), CUDA_ERROR_NOT_READY)->head.duration = 1250000;
    add_call("exit", TRACE_OP_THREAD_EXIT, 0);

    json_t *summary = summary_of(write_program());
    assert_json(
        json_at(summary, "calls/0"),
        "{'call': 'cuCtxSynchronize', 'count': 2, 'failed': 1, 'seconds': 0.75, 'longest_seconds': 0.5}");
    assert_json(json_at(summary, "calls/1"), "{'call': 'cuStreamQuery', 'count': 1, 'failed': 0}");
    assert_json(json_at(summary, "threads/1"), "{'id': 102, 'name': 'loader', 'calls': 3, 'seconds': 0.875}");
    assert_json(json_at(summary, "streams/0"), "{'number': 2, 'handle': '0x101', 'calls': 1, 'device': 0}");
}

TEST(only_copies_that_run_count)
{
    new_program();
    fails(copy_sync(BUFFER, PAGEABLE), CUDA_ERROR_INVALID_VALUE);
    flagged(copy_async(BUFFER, PINNED, STREAM_A), TRACE_CALL_CAPTURED);
    instantiate_graph();
    as_node(FIRST_NODE, copy_async(BUFFER, PINNED, 0));
    for (int i = 0; i < 3; i++)
        launch_graph(STREAM_A);
    sized(stated(copy_sync(PAGEABLE, BUFFER), TRACE_SIDE_DEVICE, TRACE_SIDE_HOST), 40);
    sized(copy_sync(MANAGED, PINNED), 30);
    sized(copy_sync(OTHER_BUFFER, BUFFER), 20);
    in_context(SECOND_GPU);
    allocate_at(NEW_BUFFER);
    sized(copy_sync(NEW_BUFFER, BUFFER), 10);
    assert_summary(
        "{'copies': [{'direction': 'host-to-device', 'host_memory': 'pinned', 'count': 3, 'bytes': 12288},"
        " {'direction': 'device-to-host', 'host_memory': 'pageable', 'bytes': 40},"
        " {'direction': 'host-to-managed', 'bytes': 30},"
        " {'direction': 'device-to-device', 'host_memory': null, 'bytes': 20},"
        " {'direction': 'peer-to-peer', 'bytes': 10}]}");
}

static struct call *allocate_in_pool(uint64_t size)
{
    return with_memory("cuMemAllocAsync", TRACE_OP_ALLOCATE, NEW_BUFFER, size, TRACE_MEMORY_POOL);
}

TEST(a_reset_takes_all_but_pools)
{
    new_program();
    release(OTHER_BUFFER);
    allocate_in_pool(100);
    reset_primary(FIRST_GPU);
    retain_primary(FIRST_GPU);
    allocate_at(OTHER_BUFFER);
    flagged(reset_primary(FIRST_GPU), TRACE_CALL_AT_EXIT);
    assert_summary(
        "{'memory': [{'kind': 'device', 'allocations': 3, 'peak_bytes': 8192, 'reset_bytes': 4096,"
        " 'leaked_bytes': 4096}, {'kind': 'pinned', 'device': null, 'reset_bytes': 8192, 'leaked_bytes': 0},"
        " {'kind': 'managed'}, {'kind': 'pool', 'reset_bytes': 0, 'leaked_bytes': 100}],"
        " 'leaks': [{'bytes': 4096}, {'bytes': 100, 'call': 'cuMemAllocAsync'}]}");
}

TEST(an_address_may_be_freed_while_it_is_being_allocated)
{
    new_program();

    struct call *slow = allocate_at(BUFFER);
    on_thread(WORKER);
    release(BUFFER);
    returns_here(slow);
    fails(release(OTHER_BUFFER), CUDA_ERROR_INVALID_VALUE);
    assert_summary("{'memory': [{'allocations': 3, 'peak_bytes': 8192, 'leaked_bytes': 8192}, {}, {}]}");
}

TEST(a_graph_that_allocates_again_holds_no_more)
{
    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, allocate_in_pool(100));
    launch_graph(STREAM_A);
    launch_graph(STREAM_A);
    assert_summary("{'memory': [{}, {}, {}, {'allocations': 2, 'peak_bytes': 100, 'leaked_bytes': 100}]}");
}

TEST(leaks_from_one_line_add_up)
{
    new_program();

    struct call *first = allocate_at(NEW_BUFFER);
    from_line_of(allocate_at(NEW_BUFFER + BUFFER_SIZE), first);
    assert_json(
        json_of(cudatrace("summary", "--format=json", "--top=1", write_program())),
        "{'traces': [{'leaks': [{'bytes': 8192, 'allocations': 2, 'stack': [{}]}], 'leaks_omitted': 5}]}");
}

static const struct {
    uint32_t flags;
    bool wraps;
    const char *said, *unsaid;
} partial_traces[] = {
    {TRACE_FILE_EXITED, false, "Largest leaks", "note:"},
    {TRACE_FILE_EXITED, true, "lower bounds", "still held"},
    {TRACE_FILE_EXITED | TRACE_FILE_DAMAGED, false, "cut or damaged", "leaked"},
    {TRACE_FILE_EXITED | TRACE_FILE_STOPPED, false, "the recorder stopped", "leaked"},
    {0, false, "or was still running", "leaked"},
};

TABLE_TEST(a_partial_trace_says_so, partial_traces)
{
    new_program();
    program_header()->flags = partial_traces[row].flags;
    if (partial_traces[row].wraps)
        wrap_here();
    sync_context();

    const char *text = cudatrace("summary", write_program()).output;
    assert_contains(text, partial_traces[row].said);
    ck_assert_ptr_null(strstr(text, partial_traces[row].unsaid));
}

TEST(good_traces_are_summarized_beside_a_bad_one)
{
    new_program();

    struct outcome outcome = cudatrace("summary", "--format=json", g_path_get_dirname(write_program()),
                                       "missing.ctrace", recorded_trace("killed.abort"));
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, "missing.ctrace");
    assert_json(json_loads(outcome.output, 0, NULL), "{'traces': [{'complete': true}, {'complete': false}]}");
}
