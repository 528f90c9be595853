/* Each call is recorded once, with its payload, through whichever door it came. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

static const struct probe self_describing[] = {
    {"bare", "by_dlsym", NULL},
    {"bare", "by_resolver_v1", NULL},
    {"bare", "by_resolver_v2", NULL},
    {"bare", "by_global_scope", NULL},
    {"bare", "newer_entry_points", "STANDIN_DRIVER_VERSION=14000"},
    {"bare", "two_local_runtimes", NULL},
    {"bare", "local_runtime_beside_global", NULL},
    {"shared", "linear_copies", NULL},
    {"shared", "strided_copies", NULL},
    {"shared", "memsets", NULL},
    {"shared", "allocations", NULL},
    {"shared", "streams_and_events", NULL},
    {"shared", "contexts", "STANDIN_DEVICES=2"},
    {"shared", "polling", NULL},
    {"shared", "driver_launches", NULL},
    {"shared", "repeated_driver_launches", NULL},
    {"shared", "repeated_driver_launches", "CUDATRACE_MARKERS=all"},
    {"shared", "repeated_launch_fails", NULL},
    {"shared", "repeated_products", NULL},
    {"shared", "kernel_handle_reused", NULL},
    {"shared", "memory_changes_its_kind", NULL},
    {"shared", "hooked_runtime_launches", NULL},
    {"static", "unwatched_runtime_launches", NULL},
    {"shared", "runtime_calls", NULL},
    {"shared", "runtime_calls", "CUDATRACE_CUPTI=0"},
    {"static", "runtime_calls", NULL},
    {"shared", "failures_in_the_runtime", NULL},
    {"static", "failures_in_the_runtime", NULL},
    {"static", "runtime_unseen", "CUDATRACE_CUPTI=0"},
    {"static", "profiler_comes_first", NULL},
    {"static", "profiler_comes_later", NULL},
    {"shared", "changes_folder", NULL},
    {"shared", "keeps_no_descriptor", NULL},
    {"shared", "batches", NULL},
};

TABLE_TEST(trace_holds_what_the_probe_expects, self_describing)
{
    struct recording recording = record(self_describing[row]);

    assert_expected_calls(&recording);
}

enum {
    CHOSE = TRACE_CALL_CHOSE_DEVICE,
    DEFAULTED = TRACE_CALL_DEFAULT_DEVICE,
    WATCHED = TRACE_CALL_CALLBACKS
};

/* The workers choose their device, ask for it, and do neither. */
static const struct {
    struct probe probe;
    int memset_count, flags[3];
} flagged[] = {
    {{"shared", "workers_and_their_devices", NULL}, 3, {CHOSE | WATCHED, WATCHED, DEFAULTED | WATCHED}},
    {{"static", "workers_and_their_devices", NULL}, 3, {CHOSE | WATCHED, WATCHED, DEFAULTED | WATCHED}},
    {{"shared", "workers_and_their_devices", "CUDATRACE_CUPTI=0"}, 3, {CHOSE, 0, DEFAULTED}},
    {{"static", "workers_and_their_devices", "CUDATRACE_CUPTI=0"}, 3, {0, 0, 0}},
    {{"static", "profiler_comes_later", NULL}, 2, {CHOSE | WATCHED, CHOSE}},
};

TABLE_TEST(flags_say_only_what_could_be_seen, flagged)
{
    struct recording recording = record(flagged[row].probe);

    for (int i = 0; i < flagged[row].memset_count; i++)
        ck_assert_int_eq(next_call_of(&recording, TRACE_OP_MEMSET)->head.flags, flagged[row].flags[i]);
    ck_assert_ptr_null(next_call_of(&recording, TRACE_OP_MEMSET));
}

TEST(kernel_definition_has_the_parameter_layout)
{
    static const struct trace_parameter layout[] = {{0, 1}, {8, 8}, {16, 6}, {24, 4}};
    struct recording recording = record((struct probe){"shared", "driver_launches", NULL});
    const struct kernel *kernel =
        trace_kernel(recording.trace, next_call_of(&recording, TRACE_OP_LAUNCH)->launch.kernel);

    ck_assert_uint_eq(kernel->definition->parameter_count, G_N_ELEMENTS(layout));
    ck_assert_mem_eq(kernel->definition->parameters, layout, sizeof layout);
    ck_assert_uint_eq(trace_definitions(recording.trace, TRACE_KERNEL)->len, 1);
}

static void assert_library(const struct recording *recording, enum trace_library_kind kind, const char *file)
{
    const GPtrArray *libraries = trace_definitions(recording->trace, TRACE_LIBRARY);

    for (guint i = 0; i < libraries->len; i++) {
        const struct trace_library *library = libraries->pdata[i];

        if (library->kind == kind) {
            ck_assert_uint_eq(library->version, 13000);
            ck_assert_str_eq(basename(library->path), file);
            return;
        }
    }
    ck_abort_msg("%s is not described", file);
}

TEST(trace_names_the_process_and_its_cuda)
{
    struct recording recording = record((struct probe){"shared", "runtime_calls", "STANDIN_DEVICES=3"});

    ck_assert_str_eq(header_of(&recording)->program, "shared");
    ck_assert_uint_eq(header_of(&recording)->device_count, 3);
    ck_assert_uint_eq(header_of(&recording)->flags, TRACE_FILE_EXITED);
    ck_assert_uint_eq(trace_next(recording.trace)->head.thread, header_of(&recording)->pid);
    assert_library(&recording, TRACE_LIBRARY_DRIVER, "libcuda.so.1");
    assert_library(&recording, TRACE_LIBRARY_RUNTIME, "libcudart.so.13");
}
