/* A program built with a sanitizer starts, is recorded, and is told of its own bugs only. */
#include "tests/recorder/recording.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

enum {
    ASAN_STATUS = 1,
    OWN_STATUS = 42, /* probes/rules.mk gives it as a default option */
    TSAN_STATUS = 66
};

static const struct {
    const char *program, *bug, *options;
    int status;
    const char *summary;
} runs[] = {
    {"with_asan", "", "", 0, NULL},
    {"with_asan", "leak", "", ASAN_STATUS, "4 byte(s) leaked in 4 allocation(s)"},
    {"with_asan", "overflow", "", ASAN_STATUS, "heap-buffer-overflow"},
    {"with_asan", "overflow", "exitcode=7", 7, "heap-buffer-overflow"},
    {"with_asan_options", "", "", 0, NULL},
    {"with_asan_options", "overflow", "", OWN_STATUS, "heap-buffer-overflow"},
    {"with_static_asan", "", "", 0, NULL},
    {"with_static_asan", "overflow", "", ASAN_STATUS, "heap-buffer-overflow"},
    {"with_tsan", "", "", 0, NULL},
    {"with_static_tsan", "", "", 0, NULL},
    {"with_static_tsan", "leak", "", TSAN_STATUS, "data race"},
};

TABLE_TEST(sanitizer_works_as_it_would_alone, runs)
{
    g_autofree char *folder = scratch_folder();
    g_autofree char *probes = built_path("tests/probes");
    struct outcome outcome =
        run_program(STRINGS("scripts/without-aslr", "env",
                            g_strconcat("LD_PRELOAD=", built_path("lib/libcudatrace.so"), NULL),
                            g_build_filename(probes, runs[row].program, NULL), runs[row].bug),
                    STRINGS(g_strconcat("LD_LIBRARY_PATH=", built_path("standin"), NULL),
                            g_strconcat("PROBE_KERNEL_IMAGE=", probes, "/kernel.cubin", NULL),
                            g_strconcat("ASAN_OPTIONS=", runs[row].options, NULL),
                            g_strconcat("CUDATRACE_DIR=", folder, NULL), "CUDATRACE_MAX_SIZE=1M"),
                    NULL);
    g_autoptr(GPtrArray) traces = list_folder(folder);

    ck_assert_msg(outcome.status == runs[row].status, "ended with %d: %.2000s", outcome.status,
                  outcome.errors);
    if (runs[row].summary)
        ck_assert_ptr_nonnull(strstr(outcome.errors, runs[row].summary));
    else
        ck_assert_str_eq(outcome.errors, "");
    ck_assert_uint_eq(traces->len, 1);
    ck_assert_ptr_nonnull(
        next_call_of(&(struct recording){.trace = trace_open(traces->pdata[0], NULL)}, TRACE_OP_LAUNCH));
}
