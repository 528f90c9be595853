/* Exact mode records a sleep only if nothing else can have held the thread back. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define EXACT "CUDATRACE_EXACT=1"

static bool slept_through_the_wait(const struct recording *recording)
{
    g_autoptr(GPtrArray) sleepers = printed_lines(recording, "sleeper");
    uint32_t sleeper = strtoul(sleepers->pdata[0], NULL, 10);
    uint64_t seen = call_exit(next_call_of(recording, TRACE_OP_STREAM_SYNC));

    for (const struct call *call; (call = next_call_of(recording, TRACE_OP_HOST_ORDER));)
        if (call->head.thread == sleeper && call->handles.object < seen && seen <= call->handles.event)
            return true;
    return false;
}

static const struct {
    struct probe probe;
    bool is_recorded;
} sleeps[] = {
    {{"shared", "sleeps_then_takes_its_own_lock", EXACT}, true},
    {{"static", "sleeps_then_takes_its_own_lock", EXACT}, true},
    {{"shared", "sleeps_then_takes_its_own_lock", NULL}, false},
    {{"shared", "sleeps_then_takes_a_shared_lock", EXACT}, false},
    {{"shared", "sleeps_through_a_futex_call", EXACT}, false},
    {{"shared", "sleeps_in_a_loop", EXACT}, false},
};

TABLE_TEST(only_a_lone_sleep_is_recorded, sleeps)
{
    struct recording recording = try_recording(sleeps[row].probe);

    ck_assert_int_eq(recording.outcome.status, 0);
    ck_assert_int_eq(slept_through_the_wait(&recording), sleeps[row].is_recorded);
}

static const char *const modes[] = {"LD_PRELOAD=", NULL, EXACT};

TABLE_TEST(watched_functions_behave_the_same, modes)
{
    struct outcome outcome =
        try_recording((struct probe){"shared", "libc_behaves_the_same", modes[row]}).outcome;

    ck_assert_msg(outcome.status == 0, "%s", outcome.errors);
}

static const struct {
    const char *variable, *library;
} destinations[] = {
    {NULL, "libc.so.6"},
    {"CUDATRACE_GUARDS=copies", "libc.so.6"},
    {EXACT, "libcudatrace.so"},
};

TABLE_TEST(locks_come_to_bypass_the_recorder_unless_it_watches_them, destinations)
{
    struct recording recording =
        try_recording((struct probe){"shared", "locks_in_a_long_run", destinations[row].variable});
    g_autoptr(GPtrArray) libraries = printed_lines(&recording, "leads_to");

    ck_assert_msg(recording.outcome.status == 0, "%s", recording.outcome.errors);
    ck_assert_uint_eq(libraries->len, 2);
    for (guint i = 0; i < libraries->len; i++)
        ck_assert_str_eq(libraries->pdata[i], destinations[row].library);
}
