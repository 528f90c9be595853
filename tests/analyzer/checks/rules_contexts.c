/* What a context owns or counts: functions, flags and IPC mappings. Also graphs that keep their old nodes. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"

TEST(a_function_of_another_context_names_both)
{
    new_program();
    create_context();
    in_context(OWN_CONTEXT);

    struct call *refused = fails(launch(WRITER, 0, 1, LEGACY), CUDA_ERROR_INVALID_HANDLE);
    assert_findings("error api-misuse/failed-call");
    refused->launch.function_context = FIRST_GPU;
    assert_findings("error wrong-device/context-mismatch");
    assert_says("message", "a function of context 1 on device 0 is used in context 3");
    refused->launch.function_context = SECOND_GPU;
    assert_findings("error wrong-device/device-mismatch");
}

TEST(an_unseen_function_is_from_the_only_other_context)
{
    new_program();
    fails(launch(WRITER, 0, 1, STREAM_A), CUDA_ERROR_INVALID_HANDLE);
    assert_findings("error wrong-device/device-mismatch");
}

static const struct {
    struct trace_handles setting;
    const char *findings;
} primary_flags[] = {{{.flags = CU_CTX_SYNC_MEMOPS}, CLEAN},
                     {{.flags = CU_CTX_SYNC_MEMOPS, .device = 1}, RACE},
                     {{.flags = CU_CTX_SCHED_SPIN}, RACE}};

TABLE_TEST(a_primary_flag_makes_memsets_wait, primary_flags)
{
    new_program();
    with_handles("cuDevicePrimaryCtxSetFlags", TRACE_OP_PRIMARY_FLAGS, primary_flags[row].setting);
    fill_sync(BUFFER);
    fill(BUFFER, STREAM_A);
    assert_findings(primary_flags[row].findings);
}

TEST(an_ipc_mapping_lasts_until_its_last_close)
{
    new_program();
    for (int i = 0; i < 2; i++)
        with_memory("cuIpcOpenMemHandle", TRACE_OP_ALLOCATE, NEW_BUFFER, BUFFER_SIZE, TRACE_MEMORY_FOREIGN);
    launch(WRITER, NEW_BUFFER, 1, STREAM_A);
    release(NEW_BUFFER)->memory.kind = TRACE_MEMORY_FOREIGN;
    launch(WRITER, NEW_BUFFER, 1, STREAM_A);
    sync_context();
    assert_findings(CLEAN);
    release(NEW_BUFFER)->memory.kind = TRACE_MEMORY_FOREIGN;
    launch(WRITER, NEW_BUFFER, 1, STREAM_A);
    assert_findings("warning lifetime/use-after-free");
}

static const bool instantiates_again[] = {true, false};

TABLE_TEST(a_refused_update_matters_only_if_it_is_ignored, instantiates_again)
{
    new_program();
    instantiate_graph();
    fails(on_graph(TRACE_OP_GRAPH_DEFINE, 0), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    if (instantiates_again[row])
        instantiate_graph();
    launch_graph(STREAM_A);
    ck_assert_str_eq(findings_without_notes(report_on_program()),
                     instantiates_again[row] ? CLEAN : "warning api-misuse/stale-graph");
}

TEST(only_two_mappings_at_once_are_aliases)
{
    new_program();
    for (uint64_t i = 0; i < 3; i++) {
        with_memory("cuMemMap", TRACE_OP_MAP, NEW_BUFFER + i * BUFFER_SIZE, BUFFER_SIZE, 0)->memory.owner = 7;
        ck_assert_int_eq(unchecked_count("aliased-mappings"), i == 2);
        if (i == 0)
            with_memory("cuMemUnmap", TRACE_OP_UNMAP, NEW_BUFFER, BUFFER_SIZE, 0);
    }
}

TEST(flags_for_an_active_context_may_be_refused)
{
    new_program();
    fails(with_handles("cuDevicePrimaryCtxSetFlags", TRACE_OP_PRIMARY_FLAGS, (struct trace_handles){0}),
          CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE);
    assert_findings("note api-misuse/expected-failure");
}
