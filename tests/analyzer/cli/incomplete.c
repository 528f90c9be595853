/* A check that left out part of the run does not pass. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#include <unistd.h>

static const struct {
    uint32_t flags;
    bool has_unread_kernels;
    uint64_t lost_calls;
    const char *why, *advice;
} holes[] = {
    {TRACE_FILE_DAMAGED, .why = "cut or damaged", .advice = "record the trace again"},
    {TRACE_FILE_STOPPED, .why = "the recorder had to stop", .advice = "record again"},
    {TRACE_FILE_TORN, .why = "some live objects", .advice = "once the process has ended"},
    {TRACE_FILE_KERNELS_DROPPED, .why = "new kernels were dropped", .advice = "--max-size"},
    {TRACE_FILE_EXACT, .why = "Sanitizer API", .advice = "cudatrace doctor"},
    {.lost_calls = 7, .why = "oldest events", .advice = "--max-size"},
    {.has_unread_kernels = true, .why = "launches that might conflict", .advice = "their code was not saved"},
};

static char *trace_with_hole(int row)
{
    new_program();
    program_header()->flags |= holes[row].flags;
    program_header()->lost_calls = holes[row].lost_calls;
    if (holes[row].has_unread_kernels) {
        launch(WRITER, BUFFER, 1, STREAM_A);
        launch(READER, BUFFER, 1, STREAM_B);
    }
    return write_program();
}

TABLE_TEST(one_line_says_why_and_what_to_do, holes)
{
    struct outcome outcome = cudatrace("analyze", trace_with_hole(row));

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, holes[row].why);
    assert_contains(outcome.errors, holes[row].advice);
    ck_assert_uint_eq(strcspn(outcome.errors, "\n") + 1, strlen(outcome.errors));
    ck_assert_int_eq(cudatrace("analyze", "--allow-incomplete", trace_with_hole(row)).status, 0);
}

TEST(sarif_and_junit_say_the_same)
{
    char *trace = trace_with_hole(0);
    char *junit = cudatrace("analyze", "--format=junit", trace).output;
    json_t *sarif = json_loads(cudatrace("analyze", "--format=sarif", trace).output, 0, NULL);

    assert_contains(junit, "<error type=\"incomplete\"");
    ck_assert_ptr_null(strstr(junit, "no finding fails"));
    ck_assert(json_is_false(json_at(sarif, "runs/0/invocations/0/executionSuccessful")));
    assert_contains(cudatrace("analyze", "--format=junit", "--allow-incomplete", trace).output,
                    "errors=\"0\"");
}

TEST(a_failing_finding_comes_first)
{
    trace_with_hole(0);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 1);
}

TEST(a_process_that_never_ran_its_destructors_was_checked_whole)
{
    new_program();
    program_header()->flags &= ~TRACE_FILE_EXITED;
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 0);
}

static void add_link(const char *folder, const char *name, const char *target)
{
    ck_assert_int_eq(symlink(target, g_build_filename(folder, name, NULL)), 0);
}

TEST(each_trace_behind_a_link_is_judged_once)
{
    char *folder = scratch_folder();

    new_program();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);

    char *trace = write_program();

    add_link(folder, "node", g_path_get_dirname(trace));
    add_link(folder, "latest", "node");
    add_link(folder, "same.ctrace", trace);
    add_link(folder, "loop", ".");
    add_link(folder, "up", "..");
    add_link(folder, "libgone.so", "nowhere");

    json_t *report = report_on_trace(folder);

    ck_assert_uint_eq(json_array_size(json_at(report, "traces")), 1);
    ck_assert_str_eq(findings_in(report, false), RACE);
}

TEST(a_link_to_a_folder_that_is_not_mounted_is_no_pass)
{
    new_program();

    char *folder = g_path_get_dirname(write_program());

    add_link(folder, "node2", "nowhere");

    struct outcome outcome = cudatrace("analyze", folder);

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, "node2: cannot follow");
}
