/* What guards log, and that the program goes on as it would without them. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

#include <signal.h>

static const struct {
    const char *scenario;
    const char *logged; /* r for a read, w for a write, u for a guard given up; NULL for no access */
    int status;
} guarded[] = {
    {"guard_outlasts_neighbours", "rw", 0},
    {"guard_runs_out_of_budget", "u", 0},
    {"guarded_transfers", "rw", 0},
    {"guard_outlasts_cancelled_read", "w", 0},
    {"guards_come_and_go_under_threads", NULL, 0},
    {"guarded_fork", "", 0},
    {"guarded_crash", "", KILLED_BY + SIGSEGV},
    {"guarded_crash_with_handler", "w", KILLED_BY + SIGSEGV},
};

static char *logged_accesses(const struct recording *recording)
{
    GString *letters = g_string_new("");

    for (const struct call *call; (call = next_call_of(recording, TRACE_OP_HOST_ACCESS));)
        g_string_append_c(letters, "rwu"[call->memory.flags]);
    return g_string_free(letters, false);
}

TABLE_TEST(guards_log_conflicting_accesses_alone, guarded)
{
    struct recording recording =
        try_recording((struct probe){"shared", guarded[row].scenario, "CUDATRACE_EXACT=1"});

    ck_assert_msg(recording.outcome.status == guarded[row].status, "status %d: %s", recording.outcome.status,
                  recording.outcome.errors);
    ck_assert(header_of(&recording)->flags & TRACE_FILE_GUARDS);

    g_autofree char *logged = logged_accesses(&recording);
    if (guarded[row].logged)
        ck_assert_str_eq(logged, guarded[row].logged);
    else
        ck_assert_ptr_null(strpbrk(logged, "rw"));
}

TEST(a_real_crash_reaches_the_programs_handler)
{
    struct recording recording =
        try_recording((struct probe){"shared", "guarded_crash_with_handler", "CUDATRACE_EXACT=1"});

    assert_contains(recording.outcome.output, "handled");
}

TEST(recurring_guards_still_catch_and_leave_mappings_to_spare)
{
    struct recording recording =
        record((struct probe){"shared", "guards_recur_on_many_buffers", "CUDATRACE_GUARDS=copies"});
    g_autofree char *logged = logged_accesses(&recording);

    ck_assert_str_eq(logged, "w");
}

TEST(default_mode_has_no_guards)
{
    struct recording recording = record((struct probe){"shared", "guard_outlasts_neighbours", NULL});

    ck_assert(!(header_of(&recording)->flags & TRACE_FILE_GUARDS));
    ck_assert_ptr_null(next_call_of(&recording, TRACE_OP_HOST_ACCESS));
}
