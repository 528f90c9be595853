/* The program's names, and its rank, reach the trace. */
#include "tests/recorder/recording.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "tests/support/tracing.h"

static char *names_of(const struct trace *trace, const struct call *call)
{
    const char *thread = trace_name(trace, call->names.thread),
               *stream = trace_name(trace, call->names.stream);
    const char *const *ranges = trace_ranges(trace, call->names.ranges);

    return g_strdup_printf("%s|%s|%s", thread ? thread : "", stream ? stream : "",
                           ranges ? g_strjoinv("/", (char **)ranges) : "");
}

static void assert_announced_names(const struct recording *recording)
{
    g_autoptr(GPtrArray) announced = printed_lines(recording, "named");

    ck_assert_uint_gt(announced->len, 0);
    for (guint i = 0; i < announced->len; i++) {
        const struct call *call = next_call_of(recording, TRACE_OP_MEMSET);

        ck_assert_ptr_nonnull(call);
        ck_assert_str_eq(names_of(recording->trace, call), announced->pdata[i]);
        ck_assert(call->copy.width == 1 && call->copy.height == 1);
    }
}

static const char *const naming[] = {
    "threads_named_before_cuda", "threads_named_later", "objects_named_by_nvtx", "pushed_ranges",
    "ranges_in_domains",         "started_ranges",      "long_and_deep_ranges"};

TABLE_TEST(calls_carry_the_names, naming)
{
    for (const char *const *mode = STRINGS("CUDATRACE_EXACT=0", "CUDATRACE_EXACT=1"); *mode; mode++) {
        struct recording recording = try_recording((struct probe){"shared", naming[row], *mode});

        ck_assert_msg(recording.outcome.status == 0, "%s", recording.outcome.errors);
        assert_announced_names(&recording);
    }
}

TEST(endless_names_keep_the_limit_and_outlast_a_wrap)
{
    struct recording recording = record((struct probe){"shared", "endless_names", "CUDATRACE_MAX_SIZE=1M"});

    ck_assert_uint_le(header_of(&recording)->chunk_count * TRACE_CHUNK_SIZE + TRACE_HEADER_SIZE, 1 << 20);
    ck_assert_uint_gt(header_of(&recording)->horizon, 0);
    ck_assert_uint_eq(header_of(&recording)->flags, TRACE_FILE_EXITED);
    assert_announced_names(&recording);
}

TEST(names_start_no_trace_and_leave_the_environment_alone)
{
    struct recording recording = try_recording((struct probe){"shared", "names_without_cuda", NULL});

    ck_assert_str_eq(recording.outcome.errors, "");
    ck_assert_int_eq(recording.outcome.status, 0);
    ck_assert_uint_eq(list_folder(recording.folder)->len, 0);
}

static const struct {
    const char *variable, *pushed;
} without_nvtx[] = {
    {"NVTX_INJECTION64_PATH=nvtx_tool.so", "pushed 77\n"},
    {"CUDATRACE_NVTX=0", "pushed -2\n"},
};

TABLE_TEST(the_recorder_steps_aside, without_nvtx)
{
    struct recording recording =
        record((struct probe){"shared", "nvtx_left_alone", without_nvtx[row].variable});

    assert_contains(recording.outcome.output, without_nvtx[row].pushed);
    assert_announced_names(&recording);
}

TEST(ranges_do_not_change_what_is_guarded)
{
    struct recording recording =
        try_recording((struct probe){"shared", "guarded_copy_in_a_range", "CUDATRACE_EXACT=1"});
    const struct call *access = next_call_of(&recording, TRACE_OP_HOST_ACCESS);

    ck_assert_ptr_nonnull(access);
    ck_assert_int_eq(access->memory.flags, TRACE_HOST_WRITE);
}

enum {
    NO_RANK = -1
};

static const struct {
    const char *variables;
    int rank;
} launchers[] = {
    {"", NO_RANK},
    {"OMPI_COMM_WORLD_RANK=0", 0},
    {"PMI_RANK=1", 1},
    {"PMIX_RANK=2", 2},
    {"MV2_COMM_WORLD_RANK=3", 3},
    {"PALS_RANKID=4", 4},
    {"SLURM_PROCID=5 SLURM_STEP_ID=0", 5},
    {"RANK=6 WORLD_SIZE=8", 6},
    {"SLURM_PROCID=0", NO_RANK},
    {"RANK=1", NO_RANK},
    {"PMI_RANK=-1", NO_RANK},
    {"PMI_RANK=4294967296", NO_RANK},
    {"PMI_RANK=x PMIX_RANK=7", 7},
    {"SLURM_PROCID=1 SLURM_STEP_ID=0 OMPI_COMM_WORLD_RANK=9", 9},
    {"SLURM_PROCID=1 SLURM_STEP_ID=0 PMIX_RANK=1 RANK=10 LOCAL_RANK=2 WORLD_SIZE=16", 10},
    {"RANK=0 WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=11", 11},
};

TABLE_TEST(the_innermost_launcher_gives_the_rank, launchers)
{
    g_autofree char *script = g_strdup_printf("exec env %s \"$0\" without_kernels", launchers[row].variables);
    char *path = trace_of_program(STRINGS("sh", "-c", script, built_path("tests/probes/shared")), NULL);

    ck_assert_int_eq(trace_facts(trace_open(path, NULL))->header.rank_plus_one, launchers[row].rank + 1);
}
