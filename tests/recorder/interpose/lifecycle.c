/* The trace holds every call, whatever the process starts and however it ends. */
#include "tests/recorder/recording.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "tests/support/tracing.h"

#include <signal.h>

static const struct {
    const char *scenario;
    int status;
    unsigned file_flags;
} ends[] = {
    {"calls_at_exit", 0, TRACE_FILE_EXITED},
    {"skips_exit_handlers", 0, 0},
    {"aborts", KILLED_BY + SIGABRT, 0},
    {"calls_from_a_signal_handler", 0, TRACE_FILE_EXITED},
    {"first_thread_is_cancelled", 0, TRACE_FILE_EXITED},
    {"dies_of_a_bus_error", KILLED_BY + SIGBUS, 0},
    {"segfaults", KILLED_BY + SIGSEGV, 0},
};

TABLE_TEST(no_call_is_lost_and_the_end_is_known, ends)
{
    struct recording recording = try_recording((struct probe){"shared", ends[row].scenario, NULL});

    ck_assert_str_eq(recording.outcome.errors, "");
    ck_assert_int_eq(recording.outcome.status, ends[row].status);
    ck_assert_uint_eq(header_of(&recording)->flags, ends[row].file_flags);
    assert_expected_calls(&recording);
}

static const char *const starts[] = {"forks_and_executes", "vforks_and_executes", "spawns",
                                     "replaces_itself"};

/* The parent clears one byte and then two; the child clears three. */
TABLE_TEST(each_program_has_a_trace_of_its_own, starts)
{
    struct recording recording = try_recording((struct probe){"shared", starts[row], "CUDATRACE_DIR=both"});
    g_autofree char *folder = g_build_filename(recording.folder, "both", NULL);
    g_autoptr(GPtrArray) paths = list_folder(folder);
    int children = 0;

    ck_assert_str_eq(recording.outcome.errors, "");
    ck_assert_int_eq(recording.outcome.status, 0);
    ck_assert_uint_eq(paths->len, 2);
    for (guint i = 0; i < paths->len; i++) {
        recording.trace = trace_open(paths->pdata[i], NULL);
        if (next_call_of(&recording, TRACE_OP_MEMSET)->copy.width == 3) {
            ck_assert_ptr_null(next_call_of(&recording, TRACE_OP_MEMSET));
            children++;
        } else {
            assert_expected_calls(&recording);
        }
    }
    ck_assert_int_eq(children, 1);
}

static const char *const constructor_orders[] = {"LD_PRELOAD=libcudatrace.so early_user.so",
                                                 "LD_PRELOAD=early_user.so libcudatrace.so"};

TABLE_TEST(call_from_a_constructor_is_recorded, constructor_orders)
{
    struct recording recording = record((struct probe){"bare", "idle", constructor_orders[row]});

    ck_assert_str_eq(recording.outcome.output, "allocated with 0\n");
    ck_assert_ptr_nonnull(next_call_of(&recording, TRACE_OP_ALLOCATE));
}

TEST(locks_work_as_ever_after_a_constructor_has_used_cuda)
{
    struct recording recording =
        record((struct probe){"bare", "idle", "LD_PRELOAD=libcudatrace.so early_locker.so"});

    ck_assert_ptr_nonnull(next_call_of(&recording, TRACE_OP_INIT));
}

TEST(cuda_can_be_unloaded_and_loaded_again)
{
    struct recording recording = record((struct probe){"bare", "reloads_cuda", NULL});

    for (int round = 0; round < 3; round++)
        ck_assert_uint_ne(next_call_of(&recording, TRACE_OP_SET_DEVICE)->head.stack, 0);
}

TEST(exceptions_are_caught_and_their_cleanups_recorded)
{
    struct recording recording = {0};
    char *path = trace_of_program(STRINGS(built_path("tests/probes/exceptions")), &recording.outcome);

    ck_assert_str_eq(recording.outcome.output, "caught at depth 3\n");
    recording.trace = trace_open(path, NULL);
    for (int buffer = 0; buffer < 3; buffer++)
        ck_assert_uint_ne(next_call_of(&recording, TRACE_OP_FREE)->head.stack, 0);
    ck_assert_ptr_null(next_call_of(&recording, TRACE_OP_FREE));
}
