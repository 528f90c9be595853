/* One cause is one finding, and one finding never hides another. */
#include "tests/analyzer/judge.h"
#include "tests/analyzer/stacks.h"

#define SCALE "_Z5scalePfl"
#define SHIFT "_Z5shiftPfl"

static struct outcome analyze_with(const char *option, const char *contents)
{
    return cudatrace("analyze", "--allow-incomplete", "--fail-on=warning", option,
                     file_holding("file", contents), write_program());
}

static char *as_baseline(void)
{
    return json_dumps(report_on_program(), 0);
}

/* As 0.1.0 wrote it: only the first finding, and nothing of what was folded into it. */
static char *as_first_releases_baseline(void)
{
    json_t *first = json_at(report_on_program(), "findings/0");

    json_object_del(first, "folded");
    return json_dumps(json_pack("{s[o]}", "findings", first), 0);
}

static void use_after_free(bool by_user_too)
{
    new_program();
    called_from(release(BUFFER), "/app main 1");
    called_from(fails(with_stale_target(fill_sync(BUFFER)), CUDA_ERROR_INVALID_VALUE),
                "/libvendor.so peek 1");
    if (by_user_too)
        called_from(fails(with_stale_target(fill_sync(BUFFER)), CUDA_ERROR_INVALID_VALUE), "/app my_code 1");
}

TEST(a_second_use_is_listed_under_the_first)
{
    use_after_free(true);
    assert_findings("error lifetime/use-after-free x2");
    assert_says("sites/2/role", "also");
    assert_says("folded/0/sites/0/stack/0/function", "my_code");
}

TEST(a_suppression_leaves_what_would_fold_into_its_finding)
{
    use_after_free(true);

    struct outcome outcome = analyze_with("--suppressions", "use-after-free:libvendor.so");

    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.output, "1 error, 0 warnings, 0 notes; 1 suppressed");
    assert_contains(outcome.output, "my_code");
}

TEST(so_does_a_baseline)
{
    use_after_free(false);

    char *before = as_baseline();

    use_after_free(true);
    ck_assert_int_eq(analyze_with("--baseline", before).status, 1);
    assert_contains(analyze_with("--baseline", as_baseline()).output,
                    "0 errors, 0 warnings, 0 notes; 1 known from the baseline, 0 gone");
    ck_assert_int_eq(analyze_with("--baseline", as_first_releases_baseline()).status, 0);
}

TEST(generated_suppressions_cover_what_is_folded)
{
    use_after_free(true);
    ck_assert_int_eq(
        analyze_with("--suppressions", cudatrace("analyze", "--gen-suppressions", write_program()).output)
            .status,
        0);
}

TEST(kernels_from_one_line_are_findings_of_their_own)
{
    new_program();
    for (const char *const *kernel = STRINGS(SCALE, SHIFT); *kernel; kernel++) {
        called_from(of_kernel(launch(WRITER, BUFFER, 1, STREAM_A), *kernel), "/app main 1");
        called_from(fill(BUFFER, STREAM_B), "/app main 2");
        sync_context();
    }
    assert_findings(LIKELY_RACE "; " LIKELY_RACE);
    ck_assert_int_eq(analyze_with("--suppressions", "stream-race:scale").status, 1);
    ck_assert_int_eq(analyze_with("--baseline", as_first_releases_baseline()).status, 0);
}

static void race_from(const char *const *frames)
{
    with_stack(fill(BUFFER, STREAM_A), frames);
    with_stack(fill(BUFFER, STREAM_B), frames);
    sync_context();
}

#define LOADER    PACKAGES "mine/loader.py load 5"
#define OPTIMIZER PACKAGES "mine/optimizer.py step 5"

static const struct {
    const char *known[3], *new[3];
} other_bugs[] = {
    {{LOADER}, {OPTIMIZER}},
    {{LOADER, "/app.py main 1"}, {OPTIMIZER, "/app.py main 1"}},
    {{LOADER}, {"/app.py main 1"}},
    {{NULL}, {"/app main 1"}},
    {{PACKAGES "mine/_core.so load 1"}, {PACKAGES "mine/_core.so step 1"}},
    {{PACKAGES "mine/_core.so ? 1"}, {PACKAGES "mine/_core.so ? 2"}},
    {{"/stripped ? 1"}, {"/stripped ? 2"}},
};

TABLE_TEST(a_path_without_the_users_functions_matches_only_itself, other_bugs)
{
    new_program();
    race_from(other_bugs[row].known);

    char *baseline = as_baseline(),
         *lines = cudatrace("analyze", "--gen-suppressions", write_program()).output;

    ck_assert_int_eq(analyze_with("--baseline", baseline).status, 0);
    ck_assert_int_eq(analyze_with("--suppressions", lines).status, 0);
    new_program();
    race_from(other_bugs[row].new);
    ck_assert_int_eq(analyze_with("--baseline", baseline).status, 1);
    ck_assert_int_eq(analyze_with("--suppressions", lines).status, 1);
}

TEST(without_python_frames_no_finding_is_known)
{
    new_program();
    race_from(STRINGS(IN_TORCH, "/usr/bin/python3.99 ? 1"));

    struct outcome outcome = analyze_with("--baseline", as_baseline());

    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.output, "could not read this interpreter's Python frames");
}

TEST(a_packed_trace_has_its_python_frames)
{
    new_program();
    race_from(STRINGS(LOADER, "/usr/bin/python3.12 ? 1"));
    ck_assert_int_eq(cudatrace("analyze", "--baseline", file_holding("known", as_baseline()),
                               packed_copy(write_program(), NULL))
                         .status,
                     0);
}

TEST(one_missing_wait_is_one_finding_with_its_kernels_under_it)
{
    new_program();
    fill(BUFFER, STREAM_A);
    fill(OTHER_BUFFER, STREAM_A);
    of_kernel(launch(WRITER, BUFFER, 1, STREAM_B), SCALE);
    of_kernel(launch(WRITER, OTHER_BUFFER, 1, STREAM_B), SHIFT);
    assert_findings(LIKELY_RACE);
    assert_contains(cudatrace("analyze", write_program()).output, "also   write by kernel shift");
    ck_assert_int_eq(analyze_with("--suppressions", "stream-race:scale").status, 1);
    ck_assert_int_eq(analyze_with("--baseline", as_first_releases_baseline()).status, 1);
}

TEST(work_queued_after_the_place_of_that_wait_needs_another)
{
    new_program();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    fill(OTHER_BUFFER, STREAM_A);
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(RACE "; " RACE);
}

TEST(findings_that_differ_in_folded_native_frames_are_one)
{
    new_program();
    race_from(STRINGS("/app.py main 1", IN_TORCH));
    race_from(STRINGS("/app.py main 1", PACKAGES "torch/lib/libtorch_cuda.so other 2"));
    assert_findings(RACE " x2");
    assert_contains(analyze_with("--suppressions", "*:^other$").output,
                    "1 error, 0 warnings, 0 notes; 1 suppressed");
}

TEST(findings_that_differ_far_out_show_where)
{
    new_program();
    for (const char *const *outer = STRINGS("/app left 1", "/app right 1"); *outer; outer++)
        race_from(STRINGS("/app a 1", "/app b 1", "/app c 1", "/app d 1", "/app e 1", *outer));

    char *text = cudatrace("analyze", write_program()).output;

    assert_contains(text, "left  app");
    assert_contains(text, "right  app");
}

TEST(sarif_has_no_result_for_what_is_suppressed)
{
    use_after_free(false);

    struct outcome outcome = cudatrace("analyze", "--format=sarif", "--suppressions",
                                       file_holding("s", "lifetime:*"), write_program());
    json_t *results = json_at(json_loads(outcome.output, 0, NULL), "runs/0/results");

    ck_assert(json_is_array(results));
    ck_assert_uint_eq(json_array_size(results), 0);
}
