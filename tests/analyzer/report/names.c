/* The program's names for threads, streams and ranges, and the ranks and hosts of its processes. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

static const char *compact(json_t *report, const char *path)
{
    return json_dumps(json_at(report, path), JSON_COMPACT | JSON_ENCODE_ANY);
}

static void race_with_names(const char *thread, const char *stream, const char *ranges)
{
    new_program();
    name_thread(WORKER, thread);
    name_stream(STREAM_B, stream);
    fill(BUFFER, STREAM_A);
    on_thread(WORKER);
    in_ranges(ranges);
    launch(WRITER, BUFFER, 1, STREAM_B);
}

static void assert_has_the_names(const char *trace)
{
    json_t *report = report_on_trace(trace);
    const char *text = cudatrace("analyze", trace).output;

    ck_assert_str_eq(text_at(report, "findings/0/sites/0/thread_name"), "loader");
    ck_assert_str_eq(text_at(report, "findings/0/sites/0/stream_name"), "copy");
    ck_assert_str_eq(compact(report, "findings/0/sites/0/ranges"), "[\"step 3\",\"upload\"]");
    ck_assert_str_eq(compact(report, "findings/0/sites/1/thread_name"), "null");
    ck_assert_str_eq(compact(report, "findings/0/sites/1/stream_name"), "null");
    ck_assert_str_eq(compact(report, "findings/0/sites/1/ranges"), "[]");
    assert_contains(text, "thread 102 \"loader\", stream 2 \"copy\" (non-blocking)\n");
    assert_contains(text, " in range \"step 3\" > \"upload\"\n");
    assert_contains(text, "thread 101, stream 1 (non-blocking)\n");
}

TEST(sites_carry_names_also_when_packed)
{
    race_with_names("loader", "copy", "step 3;upload");
    assert_has_the_names(write_program());
    assert_has_the_names(packed_copy(write_program(), NULL));
    assert_has_the_names(packed_copy(write_program(), "--scrub"));
}

TEST(scrubbing_drops_names_with_paths_and_keeps_findings_and_ranks)
{
    race_with_names("/secret", "~/secret", "load /home/secret");
    program_header()->rank_plus_one = 1;

    char *scrubbed = packed_copy(write_program(), "--scrub");
    json_t *report = report_on_trace(scrubbed);
    ck_assert_str_eq(findings_in(report, false), findings_in(report_on_program(), false));
    ck_assert_ptr_null(strstr(json_dumps(report, 0), "secret"));
    assert_contains(cudatrace("analyze", scrubbed).output, "where  rank 0\n");
}

TEST(names_stay_text)
{
    race_with_names("\033[2J\n", "\xff\r%s", "\xc2\x9b\a");

    const char *text = cudatrace("analyze", write_program()).output;
    assert_contains(text, "thread 102 \"?[2J?\", stream 2 \"\uFFFD?%s\"");
    assert_contains(text, "in range \"??\"\n");
    ck_assert_str_eq(text_at(report_on_program(), "findings/0/sites/0/thread_name"), "\033[2J\n");
}

TEST(a_site_has_the_name_of_its_time_or_the_first)
{
    new_program();
    fill(BUFFER, STREAM_A);
    name_thread(MAIN_THREAD, "first");
    sync_stream(STREAM_C);
    name_thread(MAIN_THREAD, "second");
    fill(BUFFER, STREAM_B);
    assert_says("sites/0/thread_name", "second");
    assert_says("sites/1/thread_name", "first");
}

TEST(a_name_ends_with_its_thread_or_stream)
{
    new_program();
    name_thread(MAIN_THREAD, "gone");
    name_stream(STREAM_B, "gone");
    destroy_stream(STREAM_B);
    add_call("pthread_exit", TRACE_OP_THREAD_EXIT, 0);
    create_stream(STREAM_B, CU_STREAM_NON_BLOCKING);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
    ck_assert_ptr_null(strstr(compact(report_on_program(), "findings/0/sites"), "gone"));
}

TEST(findings_merge_whatever_the_names)
{
    struct call *first = NULL, *second = NULL;

    new_program();
    for (int step = 0; step < 3; step++) {
        char *name = g_strdup_printf("step %d", step);

        in_ranges(name);
        name_thread(MAIN_THREAD, name);
        name_stream(STREAM_A, name);
        first = step ? from_line_of(fill(BUFFER, STREAM_A), first) : fill(BUFFER, STREAM_A);
        second = step ? from_line_of(fill(BUFFER, STREAM_B), second) : fill(BUFFER, STREAM_B);
        sync_context();
    }
    assert_findings(RACE " x3");
    assert_says("sites/0/ranges/0", "step 0");
}

TEST(the_last_of_many_ranges_is_still_known)
{
    new_program();
    for (int step = 0; step < 10000; step++) {
        in_ranges(g_strdup_printf("train;step %d", step));
        sync_stream(STREAM_A);
    }
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    ck_assert_str_eq(compact(report_on_program(), "findings/0/sites/0/ranges"), "[\"train\",\"step 9999\"]");
}

TEST(ranges_longer_than_their_call_are_damage)
{
    static const unsigned char too_long[8] = {[7] = UINT8_MAX};

    new_program();

    struct call *call = flagged(sync_stream(STREAM_A), TRACE_CALL_IN_RANGES);
    call->tail = too_long;
    call->tail_size = sizeof too_long;
    assert_contains(cudatrace("analyze", write_program()).errors, "damaged");
}

/* Each process is HOST:RANK, or HOST: outside a job. */
static const struct {
    const char *processes, *text, *ranks, *hosts;
} jobs[] = {
    {"b:3 a:0 b:2 a:1", "where  ranks 0-3 on a, b\n", "[0,1,2,3]", "[\"a\",\"b\"]"},
    {"n10:12 n9:0 n9:2 n9:3 n9:2", "where  ranks 0, 2-3, 12 on n9, n10\n", "[0,2,3,12]", "[\"n9\",\"n10\"]"},
    {"a:5", "where  rank 5 on a\n", "[5]", "[\"a\"]"},
    {"a:5", ", rank 5 on a, pid ", "[5]", "[\"a\"]"},
    {"a: b: b:", "where  3 processes on a, b\n", "[]", "[\"a\",\"b\"]"},
    {"a:0 a:", "where  rank 0 and 1 other process on a\n", "[0]", "[\"a\"]"},
};

TABLE_TEST(a_finding_lists_its_ranks_and_hosts, jobs)
{
    char *folder = scratch_folder();
    char **processes = g_strsplit(jobs[row].processes, " ", -1);

    for (int i = 0; processes[i]; i++) {
        char **parts = g_strsplit(processes[i], ":", 2);

        race_with_names(processes[i], "copy", processes[i]);
        g_strlcpy(program_header()->host, parts[0], sizeof program_header()->host);
        program_header()->rank_plus_one = *parts[1] ? g_ascii_strtoull(parts[1], NULL, 10) + 1 : 0;
        ck_assert_int_eq(rename(write_program(), g_strdup_printf("%s/%d.ctrace", folder, i)), 0);
    }
    new_program();
    program_header()->rank_plus_one = 100;
    ck_assert_int_eq(rename(write_program(), g_strdup_printf("%s/clean.ctrace", folder)), 0);

    json_t *report = report_on_trace(folder);
    ck_assert_uint_eq(json_array_size(json_at(report, "findings")), 1);
    ck_assert_str_eq(compact(report, "findings/0/ranks"), jobs[row].ranks);
    ck_assert_str_eq(compact(report, "findings/0/hosts"), jobs[row].hosts);
    ck_assert_int_eq(number_at(report, g_strdup_printf("traces/%u/rank", g_strv_length(processes))), 99);
    assert_contains(cudatrace("analyze", folder).output, jobs[row].text);
}
