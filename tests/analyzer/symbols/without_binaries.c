/* Binaries give a report its names and lines, never its verdicts. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/tracing.h"

#include <unistd.h>

static void assert_same_findings_once_removed(const char *program, const char *argument)
{
    g_autofree char *trace =
        trace_of_program(STRINGS("sh", "-c", "exec \"$@\" 2>&1", "sh", program, argument), NULL);
    json_t *with = report_on_trace(trace);

    ck_assert_int_eq(unlink(program), 0);

    json_t *without = report_on_trace(trace);
    ck_assert_str_ne(findings_in(with, false), CLEAN);
    ck_assert_str_eq(findings_in(without, false), findings_in(with, false));
    ck_assert_str_eq(findings_in(without, true), findings_in(with, true));

    ck_assert_int_gt(number_at(with, "findings/0/sites/0/stack/0/line"), 0);
    ck_assert(json_is_null(json_at(without, "findings/0/sites/0/stack/0/line")));
    ck_assert_str_eq(text_at(without, "findings/0/sites/0/stack/0/module"), program);
    ck_assert(!json_is_null(json_at(without, "findings/0/sites/0/stack/0/offset")));
    assert_contains(text_at(without, "hints/0"), "--sysroot or --debug-dir");
}

static const char *const variants[][2] = {
    {"api_misuse", "bad_launch_configuration"},
    {"api_misuse", "bad_device"},
    {"api_misuse", "bad_direction"},
    {"api_misuse", "expected_answers"},
    {"mutex_handover", "non_blocking"},
    {"mutex_handover", "per_thread"},
};

REPEATED_TEST(findings_are_the_same_with_either_runtime, 2 * G_N_ELEMENTS(variants))
{
    g_autofree char *built =
        g_strdup_printf("tests/apps/%s.%s", variants[row / 2][0], row % 2 ? "static" : "shared");
    g_autofree char *program = g_build_filename(scratch_folder(), "app", NULL);

    output_of(STRINGS("cp", built_path(built), program));
    assert_same_findings_once_removed(program, variants[row / 2][1]);
}

static char *build_fixture(const char *source)
{
    char *program = g_build_filename(scratch_folder(), "app", NULL);

    output_of(STRINGS("cc", "-g", source, built_path("standin/libcuda.so.1"), "-o", program));
    return program;
}

TEST(a_librarys_header_changes_no_severity)
{
    assert_same_findings_once_removed(build_fixture("tests/fixtures/inlined_library.c"), NULL);
}

TEST(calls_of_one_line_then_share_its_count)
{
    g_autofree char *program = build_fixture("tests/fixtures/unrolled_line.c");
    g_autofree char *trace = trace_of_program(STRINGS(program), NULL);

    ck_assert_str_eq(findings_in(report_on_trace(trace), false), "error api-misuse/failed-call x2");
    ck_assert_int_eq(unlink(program), 0);
    ck_assert_str_eq(findings_in(report_on_trace(trace), false),
                     "error api-misuse/failed-call; error api-misuse/failed-call");
}
