/* --baseline: which findings are known. */
#include "tests/analyzer/judge.h"
#include "tests/analyzer/report/known_bugs.h"

static char *saved(json_t *report)
{
    return file_holding("baseline.json", json_dumps(report, 0));
}

static const struct {
    const char *options;
    int status;
    const char *counts, *listed;
} rebuilds[] = {
    {"-DMOVED", 0, "0 errors, 0 warnings, 0 notes; 2 known from the baseline, 0 gone", NULL},
    {"-DMOVED -O2", 0, "2 known from the baseline, 0 gone", NULL},
    {"-DMOVED -O2 -g0", 0, "2 known from the baseline, 0 gone", NULL},
    {"-DMOVED -DFIXED", 0, "1 known from the baseline, 1 gone", NULL},
    {"-DMOVED -DSECOND_BUG", 1, "1 error, 0 warnings, 0 notes; 2 known", "memory 512 bytes"},
    {"-DSECOND_BUG -DFIXED", 1, "1 known from the baseline, 1 gone", "memory 512 bytes"},
    {"-Dstore=other", 1, "1 known from the baseline, 1 gone", "other  known_bugs.c"},
};

TABLE_TEST(only_new_findings_fail_after_a_rebuild, rebuilds)
{
    char *baseline = saved(report_on_trace(trace_of_known_bugs("")));
    struct outcome outcome =
        cudatrace("analyze", "--baseline", baseline, trace_of_known_bugs(rebuilds[row].options));

    assert_contains(outcome.output, rebuilds[row].counts);
    ck_assert_int_eq(outcome.status, rebuilds[row].status);
    if (rebuilds[row].listed)
        assert_contains(outcome.output, rebuilds[row].listed);
    else
        ck_assert_ptr_null(strstr(outcome.output, "error:"));
}

TEST(fingerprints_survive_a_rebuild_and_are_unique)
{
    json_t *before = report_on_trace(trace_of_known_bugs("-DSECOND_BUG"));
    json_t *after = report_on_trace(trace_of_known_bugs("-DSECOND_BUG -DMOVED -O1"));
    GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (int i = 0; i < 3; i++) {
        char *path = g_strdup_printf("findings/%d/fingerprint", i);

        ck_assert_str_eq(text_at(after, path), text_at(before, path));
        ck_assert(g_hash_table_add(seen, (char *)text_at(after, path)));
    }
}

static int status_against(json_t *baseline, const char *trace)
{
    return cudatrace("analyze", "--fail-on=warning", "--baseline", saved(baseline), trace).status;
}

TEST(a_severity_may_fall_but_not_rise)
{
    char *error = recorded_trace("lifetime.double_free"),
         *warning = recorded_trace("async_host_memory.pageable");
    json_t *milder = report_on_trace(error), *graver = report_on_trace(warning);

    json_object_set(json_at(milder, "findings/0"), "severity", json_string("warning"));
    json_object_set(json_at(graver, "findings/0"), "severity", json_string("error"));
    ck_assert_int_eq(status_against(milder, error), 1);
    ck_assert_int_eq(status_against(graver, warning), 0);
}

TEST(the_threads_of_a_race_may_swap)
{
    char *trace = recorded_trace("mutex_handover.non_blocking");
    json_t *report = report_on_trace(trace), *sites = json_at(report, "findings/0/sites");

    json_array_insert(sites, 2, json_array_get(sites, 0));
    json_array_remove(sites, 0);
    ck_assert_int_eq(status_against(report, trace), 0);
}

TEST(a_report_with_known_findings_is_the_next_baseline)
{
    char *trace = recorded_trace("lifetime.double_free");
    json_t *next = json_loads(
        cudatrace("analyze", "--format=json", "--baseline", saved(report_on_trace(trace)), trace).output, 0,
        NULL);

    ck_assert(json_is_true(json_at(next, "findings/0/known")));
    ck_assert_int_eq(number_at(next, "baseline/new"), 0);
    ck_assert_int_eq(status_against(next, trace), 0);
}

TEST(a_suppressed_finding_is_not_gone)
{
    char *trace = recorded_trace("lifetime.double_free");
    struct outcome outcome = cudatrace("analyze", "--suppressions", file_holding("s", "lifetime:*"),
                                       "--baseline", saved(report_on_trace(trace)), trace);

    assert_contains(outcome.output, "1 suppressed; 0 known from the baseline, 0 gone");
}

static const char *const bad_baselines[][2] = {
    {"", "line 1"},
    {"{\"findings\": [\n{", "line 2"},
    {"{\"version\": \"2.1.0\", \"runs\": []}", "no list of findings"},
    {"{\"findings\": [{\"rule\": \"double-free\"}]}", "finding 1 lacks"},
};

TABLE_TEST(a_bad_baseline_stops_run_before_the_program, bad_baselines)
{
    char *path = file_holding("baseline.json", bad_baselines[row][0]);
    struct outcome outcome = cudatrace("run", "--baseline", path, "echo", "started");

    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.errors, path);
    assert_contains(outcome.errors, bad_baselines[row][1]);
}

TEST(a_mark_and_what_a_later_version_adds_are_accepted)
{
    char *path = file_holding(
        "b", "\uFEFF{\"findings\": [{\"rule\": \"later\", \"severity\": \"error\", \"sites\": [{}]}]}");
    struct outcome outcome = cudatrace("analyze", "--baseline", path, recorded_trace("lifetime.double_free"));

    assert_contains(outcome.output, "0 known from the baseline, 1 gone");
}

TEST(the_baseline_is_not_overwritten)
{
    char *trace = recorded_trace("lifetime.double_free"), *path = saved(report_on_trace(trace));

    ck_assert_int_eq(cudatrace("analyze", "--baseline", path, "-o", path, trace).status, 2);
    assert_contains(contents_of(path), "double-free");
}
