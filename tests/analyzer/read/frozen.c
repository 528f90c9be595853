/* Traces stored by earlier releases. A new format version adds files here; none is ever replaced. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#include <unistd.h>

static const struct {
    const char *name;
    json_int_t events;
    const char *verdict, *guilty_frame; /* no frame: the binaries are gone */
} frozen[] = {
    {"v1/raw.ctrace", 20, THREADS_RACE, NULL},
    {"v1/packed.ctrace", 21, THREADS_RACE, "consume  mutex_handover.cu:53"},
    {"v1/packed_exact.ctrace", 31, RACE, "measured_kernels.cu:"},
    {"v1/packed_python.ctrace", 477, RACE, "fetch  torch_training.py:42"},
    {"v2/raw.ctrace", 20, THREADS_RACE, NULL},
    {"v2/packed.ctrace", 20, THREADS_RACE, "consume  mutex_handover.cu:53"},
    {"v2/packed_names.ctrace", 18, THREADS_RACE, "in range \"epoch 7\" > \"step 3\""},
    {"v2/packed_host_function.ctrace", 31, RACE, "consume_behind_function  hidden_order.cu:80"},
    {"v3/raw.ctrace", 20, THREADS_RACE, NULL},
    {"v3/packed.ctrace", 20, THREADS_RACE, "consume  mutex_handover.cu:53"},
    {"v3/packed_library_call.ctrace", 228, RACE, "cublasGemmEx, operand"},
    {"v3/packed_tensors.ctrace", 171, "warning lifetime/tensor-freed-in-use", "free  torch_tensors.py:95"},
    {"v3/packed_markers.ctrace", 4129, "error api-misuse/device-fault", "train  torch_embedding_index.py:35"},
    {"v3/packed_exact.ctrace", 77, RACE, "repeated_launches.cu:75"},
    {"v3/packed_guards.ctrace", 38, EARLY_WRITE, "staging_refilled  torch_pinned.py:51"},
};

static char *frozen_path(const char *name)
{
    g_autofree char *relative = g_build_filename("tests/frozen", name, NULL);

    return g_canonicalize_filename(relative, NULL);
}

TABLE_TEST(opens_whole_with_its_verdict, frozen)
{
    char *path = frozen_path(frozen[row].name);
    json_t *report = report_on_trace(path);

    ck_assert_int_eq(number_at(report, "traces/0/events"), frozen[row].events);
    ck_assert(json_is_true(json_at(report, "traces/0/complete")));
    ck_assert_str_eq(findings_without_notes(report), frozen[row].verdict);
    if (frozen[row].guilty_frame) {
        const char *text = cudatrace("analyze", path).output;

        assert_contains(text, frozen[row].guilty_frame);
    }
}

TABLE_TEST(packs_without_loss, frozen)
{
    assert_packs_without_loss(frozen_path(frozen[row].name));
}

static const struct {
    const char *folder, *verdict;
} frozen_jobs[] = {
    {"v3/job", "error collective/collective-mismatch"},
    {"v3/ipc", "warning unsynchronized-kernel/process-race"},
};

TABLE_TEST(the_traces_of_several_processes_still_meet, frozen_jobs)
{
    json_t *report = report_on_trace(frozen_path(frozen_jobs[row].folder));

    ck_assert_uint_eq(json_array_size(json_at(report, "traces")), 2);
    ck_assert_str_eq(findings_without_notes(report), frozen_jobs[row].verdict);
}

TEST(the_current_version_has_its_files)
{
    for (const char *const *form = STRINGS("raw", "packed"); *form; form++) {
        g_autofree char *name = g_strdup_printf("v%d/%s.ctrace", TRACE_VERSION, *form);

        ck_assert_msg(g_file_test(frozen_path(name), G_FILE_TEST_EXISTS), "tests/frozen lacks %s", name);
    }
}

static bool is_padding(const char *bytes, size_t size, size_t at)
{
    static const char zeros[256];

    return at >= sizeof zeros / 2 && at + sizeof zeros / 2 <= size &&
           memcmp(bytes + at - sizeof zeros / 2, zeros, sizeof zeros) == 0;
}

static const char *const cut_traces[] = {"v1/raw.ctrace", "v1/packed.ctrace", "v2/raw.ctrace",
                                         "v2/packed.ctrace"};

/* Shortens one copy byte by byte. It may pass as whole only while it has all its calls. */
TABLE_TEST(a_cut_at_any_byte_is_noticed_or_harmless, cut_traces)
{
    char *copy = g_build_filename(scratch_folder(), "cut.ctrace", NULL), *whole;
    uint64_t all_calls = 0;
    gsize size;

    ck_assert(g_file_get_contents(frozen_path(cut_traces[row]), &whole, &size, NULL));
    ck_assert(g_file_set_contents_full(copy, whole, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    for (off_t length = (off_t)size; length >= 0; length--) {
        /* Within a run of padding, one cut is like the next. */
        if (length % TRACE_HEADER_SIZE && is_padding(whole, size, length))
            continue;
        ck_assert_int_eq(truncate(copy, length), 0);

        g_autoptr(GError) error = NULL;
        struct trace *trace = trace_open(copy, &error);

        while (trace && trace_next(trace))
            continue;
        if (length == (off_t)size)
            all_calls = trace_facts(trace)->calls;
        ck_assert_msg(error || trace_facts(trace)->damaged || trace_facts(trace)->calls == all_calls,
                      "calls went missing unnoticed at %jd bytes", (intmax_t)length);
        trace_close(trace);
    }
    ck_assert_uint_gt(all_calls, 0);
}

static struct outcome judge_first_release(const char *option, const char *file)
{
    return cudatrace("analyze", option, frozen_path(file), frozen_path("v1/packed.ctrace"),
                     frozen_path("v1/packed_python.ctrace"));
}

TEST(a_report_of_the_first_release_is_a_baseline)
{
    struct outcome outcome = judge_first_release("--baseline", "v1/baseline.json");

    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.output, "0 errors, 0 warnings, 0 notes; 3 known from the baseline, 0 gone");
}

TEST(a_stored_suppression_file_keeps_its_meaning)
{
    struct outcome outcome = judge_first_release("--suppressions", "known.supp");

    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.output, "0 errors, 0 warnings, 0 notes; 3 suppressed");
    ck_assert_ptr_null(strstr(outcome.output, "unused"));
}

TEST(fingerprints_never_change)
{
    ck_assert_str_eq(text_at(report_on_trace(frozen_path("v1/packed.ctrace")), "findings/0/fingerprint"),
                     "3a5b5a68446ce128:1");
}
