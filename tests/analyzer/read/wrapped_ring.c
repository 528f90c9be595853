/* Seeded random programs, recorded whole and in a ring that keeps only their end. */
#include "tests/analyzer/judge.h"
#include "tests/analyzer/read/wrapped.h"
#include "tests/support/files.h"

enum {
    SEEDS = 8
};

static json_t *report_on_run(const char *scenario, int seed, const char *size)
{
    g_autofree char *chosen = g_strdup_printf("PROBE_SEED=%d", seed + 1);
    g_autofree char *output = g_build_filename(scratch_folder(), "report.json", NULL);
    struct outcome outcome =
        cudatrace("run", "--allow-incomplete", "--max-size", size, "--format=json", "--output", output, "--",
                  "env", chosen, built_path("tests/probes/shared"), scenario);
    json_t *report = json_load_file(output, 0, NULL);

    ck_assert_msg(report && !strstr(outcome.errors, "not true"), "%.2000s", outcome.errors);
    return report;
}

static bool has_equal(json_t *report, json_t *finding)
{
    json_t *findings = json_at(report, "findings");
    /* Such a note names the first work that its call delays, of many. */
    const char *partner = strcmp(text_at(finding, "kind"), "lost-overlap") == 0 ? NULL : "sites/1/stack";

    for (size_t i = 0; i < json_array_size(findings); i++) {
        bool equal = true;

        for (const char *const *key = STRINGS("rule", "severity", "sites/0/stack", partner); *key; key++) {
            json_t *ours = json_at(finding, *key), *theirs = json_at(json_array_get(findings, i), *key);

            equal &= ours == theirs || json_equal(ours, theirs);
        }
        if (equal)
            return true;
    }
    return false;
}

size_t assert_has_findings_of(json_t *report, json_t *other, json_int_t first_offset)
{
    size_t index, count = 0;
    json_t *finding;

    json_array_foreach (json_at(other, "findings"), index, finding) {
        if (json_integer_value(json_at(finding, "sites/0/stack/0/offset")) < first_offset)
            continue;
        ck_assert_msg(has_equal(report, finding), "only the %s trace has: %s",
                      number_at(other, "traces/0/lost") ? "wrapped" : "whole", text_at(finding, "message"));
        count++;
    }
    return count;
}

static void assert_both_find(const char *expected, const char *scenario, int seed)
{
    json_t *whole = report_on_run(scenario, seed, "0"), *wrapped = report_on_run(scenario, seed, "1M");

    assert_has_findings_of(whole, wrapped, 0);
    ck_assert_str_eq(findings_without_notes(whole), expected);
    ck_assert_str_eq(findings_without_notes(wrapped), expected);
    ck_assert(json_is_true(json_at(whole, "traces/0/complete")));
    ck_assert_int_eq(number_at(whole, "traces/0/lost"), 0);
    ck_assert_int_gt(number_at(wrapped, "traces/0/lost"), number_at(whole, "traces/0/events") / 2);
    ck_assert(json_is_false(json_at(wrapped, "traces/0/complete")));
}

REPEATED_TEST(wrap_invents_nothing, SEEDS)
{
    assert_both_find(CLEAN, "random_work", row);
}

/* More threads than the ring has chunks, all at work at once. */
REPEATED_TEST(wrap_invents_nothing_in_a_crowd, SEEDS / 2)
{
    json_t *wrapped = report_on_run("random_work_in_a_crowd", row, "1M");

    ck_assert_str_eq(findings_without_notes(wrapped), RACE);
    ck_assert_int_gt(number_at(wrapped, "traces/0/lost"), 0);
}

REPEATED_TEST(wrap_keeps_a_recent_race, SEEDS)
{
    assert_both_find(RACE, "random_work_then_a_race", row);
}

TEST(a_hung_call_outlives_the_wrap)
{
    json_t *report = report_on_run("endless_work_beside_a_hang", 0, "1M");

    ck_assert_int_gt(number_at(report, "traces/0/lost"), 0);
    ck_assert_str_eq(text_at(report, "traces/0/open_calls/0/call"), "cuStreamSynchronize");
}

TEST(a_kill_during_compaction_proves_no_error)
{
    char *path = g_build_filename(scratch_folder(), "torn.ctrace", NULL), *bytes;
    gsize size;

    ck_assert(g_file_get_contents("tests/frozen/v2/raw.ctrace", &bytes, &size, NULL));

    struct trace_header *header = (void *)bytes;
    header->horizon = 1;
    for (header->rewrites = 1; header->rewrites <= 2; header->rewrites++) {
        ck_assert(g_file_set_contents(path, bytes, (gssize)size, NULL));
        ck_assert_str_eq(findings_without_notes(report_on_trace(path)),
                         header->rewrites % 2 ? "warning cross-thread/stream-race" : THREADS_RACE);
        assert_packs_without_loss(path);
    }
}
