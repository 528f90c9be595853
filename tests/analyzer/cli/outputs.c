/* Several formats from one run, and where each goes. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#include <sys/stat.h>
#include <unistd.h>

#define BUGGY   recorded_trace("lifetime.double_free")
#define HEADING "error: lifetime [double-free]"

static char *format_option(const char *name, const char *path)
{
    return g_strdup_printf("--format=%s:%s", name, path);
}

static json_t *json_in(const char *text)
{
    return json_loads(text, 0, NULL);
}

TEST(a_format_with_a_file_comes_beside_the_text)
{
    char *path = file_holding("a:b.json", g_strnfill(100000, 'x'));
    struct outcome outcome = cudatrace("analyze", format_option("json", path), BUGGY);

    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.output, HEADING);
    ck_assert_str_eq(text_at(json_in(contents_of(path)), "findings/0/rule"), "double-free");
}

TEST(the_last_format_without_a_file_goes_to_the_output)
{
    char *path = file_holding("report", "");

    ck_assert_str_eq(cudatrace("analyze", "--format=json", "--format=text", "-o", path, BUGGY).output, "");
    ck_assert(g_str_has_prefix(contents_of(path), HEADING));
}

TEST(a_dash_takes_standard_output_from_the_text)
{
    ck_assert_ptr_nonnull(json_in(cudatrace("analyze", "--format=json:-", BUGGY).output));
    ck_assert_int_eq(cudatrace("analyze", "--format=json:-", "--format=text", BUGGY).status, 2);
}

TEST(two_names_of_one_file_are_refused_and_lose_nothing)
{
    char *path = file_holding("report", "old"), *alias = g_strconcat(path, ".link", NULL);

    ck_assert_int_eq(symlink(path, alias), 0);

    struct outcome outcome = cudatrace("analyze", format_option("json", path), "-o", alias, BUGGY);
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, "both the json and the text report");
    ck_assert_str_eq(contents_of(path), "old");
}

TEST(a_trace_of_any_name_is_not_overwritten)
{
    char *packed = packed_copy(BUGGY, NULL), *renamed = g_strconcat(packed, ".bin", NULL);

    ck_assert_int_eq(cudatrace("analyze", format_option("json", packed), BUGGY).status, 2);
    ck_assert_int_eq(rename(packed, renamed), 0);
    ck_assert_int_eq(cudatrace("analyze", format_option("json", renamed), renamed).status, 2);
    ck_assert_int_eq(cudatrace("analyze", renamed).status, 1);
}

TEST(a_bad_output_stops_run_before_the_program)
{
    struct outcome outcome = cudatrace("run", "--format=json:missing/report.json", "echo", "started");

    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.errors, "missing/report.json");
}

TEST(an_unusable_trace_beside_a_good_one_is_in_each_report)
{
    char *path = file_holding("report.json", "");
    struct outcome outcome =
        cudatrace("analyze", format_option("json", path), recorded_trace("lifetime.recreated"),
                  file_holding("\033[2J.ctrace", ""));

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, "?[2J.ctrace");
    assert_contains(strstr(outcome.output, "not checked:"), "?[2J.ctrace");
    ck_assert_str_eq(text_at(json_in(contents_of(path)), "problems/0/topic"), "unusable-trace");
}

TEST(a_mistyped_folder_leaves_the_old_report_and_a_new_one_replaces_all_of_it)
{
    char *old = g_strnfill(1 << 20, '#'), *path = file_holding("known.json", old), *now;

    ck_assert_int_eq(cudatrace("analyze", "--format=json", "-o", path, "typo").status, 2);
    ck_assert(g_file_get_contents(path, &now, NULL, NULL) && g_str_equal(now, old));
    cudatrace("analyze", "--format=json", "-o", path, BUGGY);
    ck_assert_ptr_nonnull(json_load_file(path, 0, NULL));
}

TEST(the_program_and_a_trace_that_is_no_operand_are_not_overwritten)
{
    char *program = file_holding("app", "#!/bin/sh\n"), *trace = file_holding("renamed", TRACE_MAGIC), *now;

    ck_assert_int_eq(chmod(program, 0700), 0);
    assert_contains(cudatrace("run", "-o", program, program).errors, "would overwrite");
    ck_assert(g_file_get_contents(program, &now, NULL, NULL) && *now);
    assert_contains(cudatrace("analyze", "-o", trace, BUGGY).errors, "would overwrite");
}
