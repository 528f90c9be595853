/* --suppressions and --gen-suppressions. */
#include "analyzer/report/suppression_patterns.h"
#include "tests/analyzer/judge.h"
#include "tests/analyzer/report/known_bugs.h"

#define RACY recorded_trace("mutex_handover.non_blocking")

static const struct {
    const char *pattern, *name;
    bool matches;
} wildcards[] = {
    {"bc", "abcd", true},       {"^bc", "abcd", false},  {"bc$", "abcd", false}, {"^abcd$", "abcd", true},
    {"^ab$", "abab", false},    {"ab$", "abab", true},   {"a*d", "abcd", true},  {"d*a", "abcd", false},
    {"^a*a$", "a", false},      {"^*c*$", "abcd", true}, {"a?c", "abc", false},  {"a$b", "a$b", true},
    {"^abcde$", "abcd", false}, {"*", "", true},         {"$", "a", true},       {"^$", "a", false},
};

TABLE_TEST(patterns_are_thread_sanitizers, wildcards)
{
    ck_assert_int_eq(pattern_matches(wildcards[row].pattern, wildcards[row].name), wildcards[row].matches);
}

static struct outcome with_suppressions(const char *text, const char *trace)
{
    return cudatrace("analyze", "--suppressions", file_holding("known.supp", text), trace);
}

static const struct {
    const char *text;
    bool suppresses;
} files[] = {
    {"stream-race:consume", true},
    {"cross-thread:^produce$", true},
    {"*:^mutex_handover.cu$", true},
    {"stream-race:testapps/*.cu", true},
    {"stream-race:^mutex_handover-*", true},
    {"stream-race:^fill$", true},
    {"stream-race:^fill(int*, int)$", true},
    {"stream-race:^cudaMemcpyAsync$", true},
    {"stream-race:mutex_handover.cu:53", true},
    {"stream-race:cudaMemcpyAsync in consume && fill in produce", true},
    {"\uFEFF# why\r\n\r\n \tStream-Race :\u00a0CONSUME  # since long\r\n", true},
    {"# why\rstream-race:consume\r", true},
    {"", false},
    {"# stream-race:consume", false},
    {"unsynchronized-kernel:consume", false},
    {"stream-race:^onsume", false},
    {"stream-race:53", false},
    {"stream-race:mutex_handover.cu:5", false},
    {"stream-race:consume && absent", false},
    {"stream-race:fill in consume", false},
    {"stream-race:fill in produce && fill in produce", false},
};

TABLE_TEST(lines_match_or_not, files)
{
    struct outcome outcome = with_suppressions(files[row].text, RACY);

    ck_assert_int_eq(outcome.status, !files[row].suppresses);
    assert_contains(outcome.output, files[row].suppresses ? "; 1 suppressed\n" : "; 0 suppressed\n");
    ck_assert_int_eq(!strstr(outcome.output, "error:"), files[row].suppresses);
}

static const char *const bad_files[][2] = {
    {"# a\r\n\r\nconsume\r\n", "known.supp:3: 'consume' is not of the form"},
    {"lifetime:a\nrace:consume", "known.supp:2: 'race' is not a kind or a rule"},
    {"stream-race: # later", "known.supp:1: a pattern is missing"},
    {"stream-race:a &&", "known.supp:1: a pattern is missing"},
};

TABLE_TEST(a_bad_line_stops_run_before_the_program, bad_files)
{
    char *path = file_holding("known.supp", bad_files[row][0]);
    struct outcome outcome = cudatrace("run", "--suppressions", path, "echo", "started");

    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.errors, bad_files[row][1]);
}

TEST(files_add_up_and_unused_lines_are_listed)
{
    char *first = file_holding("a.supp", "\nlifetime:Absent\n*:produce"),
         *second = file_holding("b.supp", "*:consume");
    char *json = file_holding("report.json", "");
    struct outcome outcome = cudatrace("analyze", "--suppressions", first, "--suppressions", second,
                                       "--format", g_strconcat("json:", json, NULL), RACY);
    json_t *report = json_load_file(json, 0, NULL);

    assert_contains(outcome.output,
                    g_strdup_printf("unused suppression %s:2: lifetime:Absent\nnot checked", first));
    ck_assert_uint_eq(json_array_size(json_at(report, "findings")), 0);
    ck_assert_int_eq(number_at(report, "suppressed/0/suppression/line"), 3);
    ck_assert_uint_eq(json_array_size(json_at(report, "unused_suppressions")), 1);
}

TEST(generated_lines_outlive_a_rebuild_and_spare_other_callers)
{
    char *lines = cudatrace("analyze", "--gen-suppressions", trace_of_known_bugs("")).output;

    assert_contains(lines,
                    "\ndouble-free:^cuMemFree in release in load$ && ^cuMemFree in release in load$\n");
    assert_contains(with_suppressions(lines, trace_of_known_bugs("-DMOVED -O1")).output, "0 errors");
    assert_contains(with_suppressions(lines, trace_of_known_bugs("-Dstore=other")).output, "1 error,");
}

static const char *const builds[] = {"", "-s"};

TABLE_TEST(generated_lines_spare_a_like_finding_that_was_not_listed, builds)
{
    char *trace = trace_of_known_bugs(g_strconcat("-DSECOND_BUG ", builds[row], NULL));
    json_t *report = report_on_trace(trace);

    json_array_remove(json_at(report, "findings"), 0);

    char *baseline = file_holding("baseline.json", json_dumps(report, 0));
    char *lines = cudatrace("analyze", "--gen-suppressions", "--baseline", baseline, trace).output;
    assert_contains(with_suppressions(lines, trace).output, "2 errors, 0 warnings, 0 notes; 1 suppressed");
}

TEST(a_name_cannot_break_out_of_its_pattern)
{
    char *pattern = pattern_for("a #b && c\n");

    ck_assert_str_eq(pattern, "^a *b * c$");
    ck_assert(pattern_matches(pattern, folded("a #b && c\n")));
}
