/* The recorder is a guest: the program behaves as it would alone, whatever goes wrong. */
#include "tests/recorder/recording.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#include <errno.h>
#include <sys/stat.h>

static const struct probe unaffected[] = {
    {"bare", "without_cuda", NULL},
    {"bare", "scope_of_the_caller", NULL},
    {"shared", "errno_kept", NULL},
    {"static", "errno_kept", NULL},
    {"shared", "handles_its_own_bus_error", NULL},
    {"shared", "signal_handlers_interrupt_calls", NULL},
    {"shared", "first_thread_is_cancelled", NULL},
    {"shared", "closes_every_descriptor", NULL},
    {"shared", "ignores_bus_errors_from_the_start", NULL},
    {"shared", "ignores_bus_errors_later", NULL},
    {"shared", "no_room_for_a_message", NULL},
    {"shared", "nobody_reads_messages", NULL},
};

TABLE_TEST(program_sees_no_difference, unaffected)
{
    struct probe alone = {unaffected[row].program, unaffected[row].scenario, "LD_PRELOAD="};
    struct outcome outcomes[] = {try_recording(alone).outcome, try_recording(unaffected[row]).outcome};

    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        ck_assert_str_eq(outcomes[i].errors, "");
        ck_assert_int_eq(outcomes[i].status, 0);
    }
}

static const char *const settings_without_cuda[] = {NULL, "CUDATRACE_DIR=new", "CUDATRACE_MAX_SIZE=bad"};

TABLE_TEST(no_cuda_means_no_file_and_no_word, settings_without_cuda)
{
    struct recording recording =
        try_recording((struct probe){"bare", "without_cuda", settings_without_cuda[row]});

    ck_assert_int_eq(recording.outcome.status, 0);
    ck_assert_str_eq(recording.outcome.errors, "");
    ck_assert_uint_eq(list_folder(recording.folder)->len, 0);
}

static const struct {
    const char *script, *output;
} tools[] = {
    {"bash -c 'trap \"echo trapped\" USR1; kill -USR1 $$; cat <(echo piped)'", "trapped\npiped\n"},
    {"python3 -c 'import concurrent.futures as f, ctypes; "
     "print(f.ThreadPoolExecutor().submit(ctypes.CDLL(None).abs, -7).result())'",
     "7\n"},
    {"git init -qb main && echo text >file && git add file && git status --short && rm -r .git file",
     "A  file\n"},
    {"printf 'all: a b\\n\\t@echo $^\\na b:\\n\\t@true\\n' | make -j2 -f -", "a b\n"},
};

TABLE_TEST(everyday_tools_work_in_either_mode, tools)
{
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", built_path("lib/libcudatrace.so"), NULL);

    for (const char *const *mode = STRINGS("CUDATRACE_EXACT=0", "CUDATRACE_EXACT=1"); *mode; mode++) {
        g_autofree char *folder = scratch_folder();
        struct outcome outcome =
            run_program(STRINGS("sh", "-c", tools[row].script), STRINGS(preload, *mode), folder);

        ck_assert_str_eq(outcome.errors, "");
        ck_assert_str_eq(outcome.output, tools[row].output);
        ck_assert_int_eq(outcome.status, 0);
        ck_assert_uint_eq(list_folder(folder)->len, 0);
    }
}

TEST(only_the_owner_can_read_a_trace)
{
    struct stat status;

    umask(0);

    struct recording recording = record((struct probe){"shared", "one_call", NULL});
    ck_assert_int_eq(stat(trace_facts(recording.trace)->path, &status), 0);
    ck_assert_uint_eq(status.st_mode & ALLPERMS, S_IRUSR | S_IWUSR);
}

static const char *const orders[] = {"LD_PRELOAD=libcudatrace.so interposer.so",
                                     "LD_PRELOAD=interposer.so libcudatrace.so"};

TABLE_TEST(another_interposer_keeps_its_turn, orders)
{
    struct recording recording = record((struct probe){"shared", "under_interposer", orders[row]});
    g_autoptr(GPtrArray) turns = printed_lines(&recording, "interposed with errno");

    ck_assert_uint_eq(turns->len, 1);
    ck_assert_str_eq(turns->pdata[0], G_STRINGIFY(EDOM));
    assert_expected_calls(&recording);
}

TEST(call_from_a_destructor_reruns_no_constructor)
{
    struct recording recording =
        record((struct probe){"bare", "idle", "LD_PRELOAD=libcudatrace.so late_user.so"});

    ck_assert_str_eq(recording.outcome.output, "constructed\ndestructed with 0\n");
}

TEST(folder_is_created_under_the_starting_one)
{
    struct recording recording =
        try_recording((struct probe){"shared", "changes_folder", "CUDATRACE_DIR=a/b"});
    g_autofree char *folder = g_build_filename(recording.folder, "a/b", NULL);
    g_autoptr(GPtrArray) paths = list_folder(folder);

    ck_assert_uint_eq(paths->len, 1);
    ck_assert(g_pattern_match_simple("cudatrace.*.*.*.ctrace", basename(paths->pdata[0])));
}

enum {
    NO_TRACE = -1
};

static const struct {
    struct probe probe;
    const char *message;
    int file_flags;
} troubles[] = {
    {{"shared", "one_call", "CUDATRACE_MAX_SIZE=lots"},
     "CUDATRACE_MAX_SIZE=lots is not a size",
     TRACE_FILE_EXITED},
    {{"shared", "one_call", "CUDATRACE_MAX_SIZE=4K"}, "at least 1M", TRACE_FILE_EXITED},
    {{"shared", "one_call", "CUDATRACE_MAX_SIZE=99999999999T"}, "using 1G", TRACE_FILE_EXITED},
    {{"static", "runtime_calls", "CUDATRACE_CUPTI=no"},
     "CUDATRACE_CUPTI=no is neither 0 nor 1",
     TRACE_FILE_EXITED},
    {{"shared", "one_call", "CUDATRACE_EXACT=2"}, "CUDATRACE_EXACT=2 is neither 0 nor 1", TRACE_FILE_EXITED},
    /* Not even root can write there. */
    {{"shared", "errno_kept", "CUDATRACE_DIR=/dev/null/traces"},
     "/dev/null/traces: Not a directory",
     NO_TRACE},
    {{"shared", "no_room_for_a_file", NULL}, "File too large; not recording", NO_TRACE},
    {{"shared", "no_room_for_calls", NULL},
     "File too large; the trace will be incomplete",
     TRACE_FILE_STOPPED | TRACE_FILE_EXITED},
    {{"shared", "room_for_some_calls", NULL},
     "File too large; the trace will be incomplete",
     TRACE_FILE_EXITED},
    {{"shared", "grows_the_file", "LD_PRELOAD=libcudatrace.so full_disk.so"},
     "No space left on device; the trace will be incomplete",
     TRACE_FILE_EXITED},
    {{"shared", "first_thread_is_cancelled", "CUDATRACE_EXACT=2"}, "is neither 0 nor 1", TRACE_FILE_EXITED},
    {{"shared", "trace_is_deleted", NULL}, "cannot grow", NO_TRACE},
    {{"shared", "trace_is_emptied", NULL}, "was cut short", NO_TRACE},
    {{"shared", "trace_is_cut", NULL}, "was cut short", NO_TRACE},
    {{"shared", "trace_becomes_a_symlink", NULL}, "cannot grow", NO_TRACE},
    {{"shared", "trace_becomes_another_file", NULL}, "cannot grow", NO_TRACE},
};

TABLE_TEST(trouble_costs_one_line, troubles)
{
    struct recording recording = try_recording(troubles[row].probe);
    const char *errors = recording.outcome.errors;

    ck_assert_int_eq(recording.outcome.status, 0);
    ck_assert(g_str_has_prefix(errors, "cudatrace: "));
    ck_assert_pstr_eq(strchr(errors, '\n'), "\n");
    assert_contains(errors, troubles[row].message);
    ck_assert_int_eq(recording.trace ? (int)header_of(&recording)->flags : NO_TRACE,
                     troubles[row].file_flags);
}

static char **inspect_library(const char *tool, const char *option, const char *detail)
{
    g_autofree char *library = built_path("lib/libcudatrace.so");
    struct outcome outcome = run_program(STRINGS(tool, "--dynamic", option, detail, library), NULL, NULL);

    ck_assert_int_eq(outcome.status, 0);
    return g_strsplit(g_strchomp(outcome.output), "\n", -1);
}

/* Before glibc 2.34, libdl and libpthread were files of their own. */
TEST(library_needs_only_libc)
{
    g_auto(GStrv) lines = inspect_library("readelf", "--wide", "--dynamic");
    int needed = 0;

    for (char **line = lines; *line; line++) {
        if (!strstr(*line, "(NEEDED)"))
            continue;
        ck_assert_msg(strstr(*line, "[libc.so") || strstr(*line, "[libdl.so") ||
                          strstr(*line, "[libpthread.so"),
                      "%s", *line);
        needed++;
    }
    ck_assert_int_gt(needed, 0);
}

TEST(library_exports_only_its_hooks)
{
    static const char *const allowed[] = {
#define HOOK(symbol, ...) #symbol,
#include "preload/hooks/calls.def"
#define WATCH(symbol, effect) #symbol,
#include "preload/exact/threads/functions.def"
        "GLIBC_2.3.2", /* the version of the condition variables */
#define FUNCTION(name)      #name,
#define TRANSFER(name, ...) #name,
#include "preload/util/libc.def"
        "dlsym", "dlclose", "dl_iterate_phdr", NULL};
    g_auto(GStrv) lines = inspect_library("nm", "--defined-only", "--portability");

    size_t count = 0;

    for (char **line = lines; *line; line++) {
        /* Typed wrappers have no table. The linker lists the bounds of their section, though they are hidden.
         */
        if (g_regex_match_simple("^(cublas|cudnnBackend|nccl|_ZN3c10|__(start|stop)_library_hooks)", *line, 0,
                                 0))
            continue;
        ck_assert_msg(g_strv_contains(allowed, g_strdelimit(*line, " @", '\0')), "exports %s", *line);
        count++;
    }
    ck_assert_uint_eq(count, G_N_ELEMENTS(allowed) - 1);
}
