/* Only modules with a wanted kernel are patched, and a failure to patch shows in the trace. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

static const struct {
    const char *variable, *output;
} selections[] = {
    {NULL, "patched 1"},
    {"CUDATRACE_EXACT_KERNELS=^[a-z_]", "patched 1"},
    {"CUDATRACE_EXACT_KERNELS=no_such_kernel", "patched 0"},
};

TABLE_TEST(a_module_is_patched_if_a_kernel_in_it_is_wanted, selections)
{
    struct recording recording =
        record((struct probe){"shared", "module_for_exact_mode", selections[row].variable});

    assert_contains(recording.outcome.output, selections[row].output);
    ck_assert(!(header_of(&recording)->flags & TRACE_FILE_MEASURING_FAILED));
}

TEST(patches_that_do_not_load_are_reported)
{
    struct recording recording = try_recording((struct probe){"shared", "patches_do_not_load", NULL});

    ck_assert_int_eq(recording.outcome.status, 0);
    assert_contains(recording.outcome.errors, "cannot patch");
    ck_assert(header_of(&recording)->flags & TRACE_FILE_MEASURING_FAILED);
}

TEST(a_module_that_loads_during_a_capture_is_patched_before_its_graph_is_made)
{
    struct recording recording = record((struct probe){"shared", "module_loaded_in_capture", NULL});

    assert_contains(recording.outcome.output, "patched 0, then 1");
}

TEST(code_is_never_unloaded_during_a_capture)
{
    struct recording recording = record((struct probe){"shared", "code_unloaded_in_capture", NULL});

    assert_contains(recording.outcome.output, "loaded 1 1, loaded 0 0");
}

TEST(only_the_last_destroyed_streams_are_kept)
{
    struct recording recording = record((struct probe){"shared", "streams_destroyed_in_exact_mode", NULL});

    assert_contains(recording.outcome.output, "kept 8, oldest 0, newest 1");
}

TEST(a_forked_child_does_not_shut_the_sanitizer_down)
{
    struct recording recording = record((struct probe){"shared", "child_exits_in_exact_mode", NULL});

    assert_contains(recording.outcome.output, "child exits, parent exits, sanitizer shut down");
}

TEST(a_child_that_comes_before_cuda_starts_keeps_it)
{
    struct recording recording =
        record((struct probe){"shared", "child_comes_before_init_in_exact_mode", NULL});

    assert_contains(recording.outcome.output, "patched 1");
}

TEST(a_profiler_does_not_end_the_measuring)
{
    struct recording recording =
        try_recording((struct probe){"shared", "profiler_comes_in_exact_mode", NULL});

    assert_contains(recording.outcome.output, "patched 1");
    assert_contains(recording.outcome.errors, "profiler will see no GPU work");
}
