/* The cudatrace command as scripts see it. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

static char *trace_with(enum test_kernel reader)
{
    new_program();
    fill(BUFFER, STREAM_A);
    on_thread(WORKER);
    if (reader)
        launch(reader, BUFFER, 0, STREAM_B);
    else
        copy_async(PINNED, BUFFER, STREAM_B);
    return write_program();
}

static char *trace_with_error(void)
{
    return trace_with(0);
}

static char *trace_with_warning(void)
{
    return trace_with(READER);
}

static char *trace_with_note(void)
{
    new_program();
    sync_event(EVENT);
    return write_program();
}

static const struct {
    char *(*trace)(void);
    const char *option;
    int status;
    const char *shown, *hidden;
} options[] = {
    {trace_with_error, NULL, 1, "error: cross-thread [stream-race]", NULL},
    {trace_with_error, "--error-exitcode=42", 42, NULL, NULL},
    {trace_with_error, "--error-exitcode=0", 0, "[stream-race]", NULL},
    {trace_with_error, "--fail-on=lifetime", 0, NULL, NULL},
    {trace_with_warning, NULL, 0, "warning: cross-thread [stream-race]", NULL},
    {trace_with_warning, "--error-exitcode=42", 0, NULL, NULL},
    {trace_with_warning, "--fail-on=warning", 1, NULL, NULL},
    {trace_with_warning, "--fail-on=lifetime,cross-thread", 1, NULL, NULL},
    {trace_with_warning, "--show=errors", 0, NULL, "warning: cross-thread"},
    {trace_with_note, NULL, 0, "1 note", "has not been recorded"},
    {trace_with_note, "--show=notes", 0, "has not been recorded", NULL},
    {trace_with_note, "--fail-on=warning", 0, NULL, NULL},
    {trace_with_note, "--fail-on=note", 1, NULL, NULL},
    {trace_with_note, "--fail-on=unrecorded-event", 1, NULL, NULL},
};

TABLE_TEST(options_decide_status_and_text, options)
{
    struct outcome outcome =
        cudatrace("analyze", "--allow-incomplete", options[row].trace(), options[row].option);

    ck_assert_int_eq(outcome.status, options[row].status);
    ck_assert_str_eq(outcome.errors, "");
    if (options[row].shown)
        assert_contains(outcome.output, options[row].shown);
    if (options[row].hidden)
        ck_assert_ptr_null(strstr(outcome.output, options[row].hidden));
}

static const char *const bad_options[] = {"--fail-on=bogus",        "--show=bogus", "--format=bogus",
                                          "--error-exitcode=bogus", "--jobs=bogus", "--bogus"};

TABLE_TEST(a_bad_option_is_named, bad_options)
{
    struct outcome outcome = cudatrace("analyze", trace_with_error(), bad_options[row]);

    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.errors, "bogus");
}

TEST(json_has_the_promised_fields)
{
    char *path = trace_with_warning();
    json_t *report = report_on_trace(path), *finding = json_at(report, "findings/0");

    ck_assert_str_eq(findings_in(report, false), "warning cross-thread/stream-race");
    assert_contains(text_at(finding, "message"), "one thread's kernel");
    assert_contains(text_at(finding, "fix"), "cuStreamSynchronize(stream 1)");
    ck_assert_str_eq(text_at(finding, "sites/0/call"), "cuLaunchKernel");
    ck_assert_str_eq(text_at(finding, "sites/0/kernel"), "reader(float const*, long)");
    ck_assert_int_eq(number_at(finding, "sites/0/thread"), WORKER);
    ck_assert_int_eq(number_at(finding, "sites/1/thread"), MAIN_THREAD);
    for (const char *const *key = STRINGS("function", "file", "line"); *key; key++)
        ck_assert(json_is_null(json_at(json_at(finding, "sites/0/stack/0"), *key)));
    ck_assert_str_eq(text_at(report, "traces/0/path"), path);
    ck_assert_int_eq(number_at(report, "traces/0/events"), 16);
    ck_assert_int_eq(number_at(report, "traces/0/lost"), 0);
    ck_assert(json_is_true(json_at(report, "traces/0/complete")));
}

static char *scratch_file(const char *contents, size_t size)
{
    char *path = g_build_filename(scratch_folder(), "file.ctrace", NULL);

    if (contents)
        ck_assert(
            g_file_set_contents_full(path, contents, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

static void assert_refused(struct outcome outcome, const char *path, const char *cause)
{
    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.errors, path);
    assert_contains(outcome.errors, cause);
    ck_assert_uint_eq(strcspn(outcome.errors, "\n") + 1, strlen(outcome.errors));
}

static const struct {
    const char *contents, *cause;
} bad_files[] = {
    {NULL, "No such file"},
    {"", "empty"},
    {"#!/bin/sh\necho hello\n", "not a cudatrace trace"},
    {TRACE_MAGIC "\177", "newer version"},
};

TABLE_TEST(an_unusable_file_gets_one_line, bad_files)
{
    const char *contents = bad_files[row].contents;
    char *path = scratch_file(contents, contents ? strlen(contents) : 0);

    assert_refused(cudatrace("analyze", path), path, bad_files[row].cause);
    assert_refused(cudatrace("analyze", "--format=json", path), path, bad_files[row].cause);
    assert_refused(cudatrace("dump", path), path, bad_files[row].cause);
    assert_refused(cudatrace("pack", path, "-o", "out.ctrace"), path, bad_files[row].cause);
}

TEST(a_folder_is_searched_and_must_hold_a_trace)
{
    char *empty = scratch_folder();

    ck_assert_int_eq(cudatrace("analyze", g_path_get_dirname(trace_with_error())).status, 1);
    assert_refused(cudatrace("analyze", empty), empty, "no *.ctrace");
}

TEST(a_cut_trace_is_never_complete_and_invents_nothing)
{
    char *whole;
    size_t size;
    int usable = 0;

    /* Long enough for several compressed blocks, so that some cuts leave calls to read. */
    new_program();
    for (int i = 0; i < 2000; i++) {
        fill(BUFFER, STREAM_A + i % 2);
        sync_stream(STREAM_A + i % 2);
    }
    ck_assert(g_file_get_contents(write_program(), &whole, &size, NULL));
    for (size_t lost = 1; lost < size; lost += MIN(lost, size / 60)) {
        char *path = scratch_file(whole, size - lost);
        struct outcome outcome = cudatrace("analyze", "--format=json", path);
        json_t *report = json_loads(outcome.output, 0, NULL);

        ck_assert_int_eq(outcome.status, 2);
        if (!report) {
            assert_refused(outcome, path, "");
            continue;
        }
        ck_assert_str_eq(findings_in(report, false), CLEAN);
        ck_assert(json_is_false(json_at(report, "traces/0/complete")));
        usable++;
    }
    ck_assert_int_gt(usable, 0);
}

TEST(packing_keeps_calls_and_findings)
{
    char *path = trace_with_warning();
    const char *calls = cudatrace("dump", path).output;

    assert_contains(calls, "cuLaunchKernel(kernel=reader(float const*, long)");
    assert_packs_without_loss(path);
}

static const struct {
    const char *option, *script;
    int status;
} runs_without_cuda[] = {
    {"--show=warnings", "exit 0", 2},
    {"--allow-no-cuda", "exit 0", 0},
    {"--show=warnings", "exit 7", 7},
    {"--allow-no-cuda", "kill -KILL $$", KILLED_BY + 9},
};

TABLE_TEST(running_a_program_without_cuda, runs_without_cuda)
{
    struct outcome outcome =
        cudatrace("run", runs_without_cuda[row].option, "--", "sh", "-c", runs_without_cuda[row].script);

    ck_assert_int_eq(outcome.status, runs_without_cuda[row].status);
    if (outcome.status == 2)
        assert_contains(outcome.errors, "--allow-no-cuda");
}

static const struct {
    const char *script;
    int status;
    const char *reported;
} runs_with_cuda[] = {
    {"\"$0\" one_call", 0, "1 trace in"},
    {"\"$0\" one_call; \"$0\" one_call; exit 7", 7, "2 traces in"},
    {"\"$0\" failures_in_the_runtime", 1, "cudaSetDevice failed"},
};

TABLE_TEST(running_children_on_the_stand_in, runs_with_cuda)
{
    struct outcome outcome =
        cudatrace("run", "--", "sh", "-c", runs_with_cuda[row].script, built_path("tests/probes/shared"));

    assert_contains(outcome.errors, runs_with_cuda[row].reported);
    ck_assert_int_eq(outcome.status, runs_with_cuda[row].status);
}
