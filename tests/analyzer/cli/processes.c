/* Under `run`, every process that uses CUDA is recorded or named. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#include <unistd.h>

static json_t *report_on_run(const char *script, int status)
{
    g_autofree char *output = g_build_filename(scratch_folder(), "report.json", NULL);
    struct outcome outcome = cudatrace("run", "--format=json", "--output", output, "--", "sh", "-c", script,
                                       built_path("tests/probes/shared"));

    ck_assert_msg(outcome.status == status, "status %d: %.2000s", outcome.status, outcome.errors);
    return json_load_file(output, 0, NULL);
}

static void assert_names_a_process(json_t *report, const char *why)
{
    assert_contains(json_dumps(report, 0), "(shared), which used CUDA");
    assert_contains(json_dumps(report, 0), why);
}

TEST(children_of_a_parent_that_only_probed_are_recorded)
{
    json_t *report = report_on_run("$0 grandchild_races_after_failed_probes", 1);

    ck_assert_str_eq(findings_without_notes(report), RACE);
    ck_assert_uint_eq(json_array_size(json_at(report, "traces")), 3);
    ck_assert_str_eq(text_at(report, "findings/0/sites/0/stack/0/function"), "race_in_a_child");
}

TEST(a_child_of_an_initialized_parent_names_the_parents_line)
{
    json_t *report = report_on_run("$0 child_calls_after_init", 1);

    ck_assert_str_eq(findings_without_notes(report), "error api-misuse/fork-after-init x2");
    ck_assert_str_eq(text_at(report, "findings/0/sites/0/stack/0/function"), "child_calls_after_init");
    ck_assert_str_eq(text_at(report, "findings/0/sites/1/stack/0/function"), "set_up");
}

TEST(a_child_that_only_cleans_up_is_silent)
{
    ck_assert_uint_eq(json_array_size(json_at(report_on_run("$0 forks", 0), "traces")), 1);
}

static const struct {
    const char *script, *why;
} absences[] = {
    {"$0 one_call; $0 no_room_for_a_file 2>/dev/null", "File too large"},
    {"$0 one_call; rm $CUDATRACE_DIR/*; $0 one_call", "not in the run's folder"},
    {"CUDATRACE_DIR=elsewhere $0 one_call", "not in the run's folder"},
};

TABLE_TEST(a_process_without_a_trace_is_named, absences)
{
    assert_names_a_process(report_on_run(absences[row].script, 2), absences[row].why);
}

TEST(a_crowd_is_heard_to_the_last)
{
    json_t *report =
        report_on_run("for i in $(seq 40); do CUDATRACE_DIR=/dev/null $0 one_call & done; wait", 2);

    ck_assert_uint_eq(json_array_size(json_at(report, "not_checked")), 40);
}

TEST(a_change_of_user_costs_only_a_trace_that_has_not_begun)
{
    if (geteuid() != 0) {
        puts("skipped: a change of user needs root");
        return;
    }
    report_on_run("$0 changes_user_while_recorded", 0);
    assert_names_a_process(report_on_run("$0 one_call; $0 changes_user_first", 2), "as user 65534");
}

TEST(a_runtime_behind_the_hooks_is_no_pass)
{
    json_t *report =
        report_on_run("LD_LIBRARY_PATH=$LD_LIBRARY_PATH:${0%/*} ${0%/*}/bare runtime_behind_the_hooks", 2);

    assert_contains(json_dumps(report, 0), "bypassed-hooks");
}
