/* The ring under many threads, at its size limit, and when the process forks or dies. */
#include "tests/recorder/probes/linked/volume.h"
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/stat.h>

static off_t file_size(const struct recording *recording)
{
    struct stat status;

    ck_assert_int_eq(stat(trace_facts(recording->trace)->path, &status), 0);
    return status.st_size;
}

static unsigned count_calls(const struct recording *recording, enum trace_op op)
{
    unsigned count = 0;

    trace_rewind(recording->trace);
    while (next_call_of(recording, op))
        count++;
    return count;
}

TEST(stamps_are_unique_and_none_is_missing)
{
    struct recording recording = record((struct probe){"shared", "many_threads", NULL});
    g_autoptr(GHashTable) stamps = g_hash_table_new(NULL, NULL);
    uint64_t previous_entry = 0, newest = 0;

    for (const struct call *call; (call = trace_next(recording.trace));) {
        ck_assert_uint_gt(call->head.entry, previous_entry);
        ck_assert(g_hash_table_add(stamps, GSIZE_TO_POINTER(call->head.entry)));
        ck_assert(g_hash_table_add(stamps, GSIZE_TO_POINTER(call_exit(call))));
        previous_entry = call->head.entry;
        newest = MAX(newest, call_exit(call));
    }
    ck_assert_uint_eq(g_hash_table_size(stamps), newest);
    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_STREAM_SYNC), WORKERS * TURNS_PER_WORKER);
    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_THREAD_EXIT), WORKERS);
}

TEST(stamps_follow_the_programs_lock)
{
    struct recording recording = record((struct probe){"shared", "many_threads", NULL});
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    uint64_t turn = 0, previous_exit = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_MEMSET));) {
        turn++;
        ck_assert_uint_eq(call->copy.width, turn);
        ck_assert_uint_gt(call->head.entry, previous_exit);
        previous_exit = call_exit(call);
        g_hash_table_add(threads, GUINT_TO_POINTER(call->head.thread));
    }
    ck_assert_uint_eq(turn, WORKERS * TURNS_PER_WORKER);
    ck_assert_uint_eq(g_hash_table_size(threads), WORKERS);
}

TEST(ended_threads_hand_their_chunks_on)
{
    struct recording recording = record((struct probe){"shared", "short_lived_threads", NULL});

    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_THREAD_EXIT), SHORT_LIVED_THREADS);
    ck_assert_uint_eq(header_of(&recording)->chunk_count, 5);
}

TEST(kill_leaves_the_call_open)
{
    struct recording recording = try_recording((struct probe){"shared", "killed_in_a_call", NULL});

    ck_assert_int_eq(recording.outcome.status, KILLED_BY + SIGKILL);
    ck_assert_uint_eq(header_of(&recording)->flags, 0);
    assert_expected_calls(&recording);
}

/* The children run their destructors and the parent does not. */
TEST(forked_children_cannot_write)
{
    struct recording recording = record((struct probe){"shared", "forks", NULL});

    ck_assert_uint_eq(header_of(&recording)->flags, 0);
    assert_expected_calls(&recording);
}

TEST(nothing_is_lost_without_a_limit)
{
    struct recording recording = record((struct probe){"shared", "endless_work", "CUDATRACE_MAX_SIZE=0"});

    ck_assert_uint_eq(header_of(&recording)->horizon, 0);
    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_MEMSET), LONG_RUN_ROUNDS);
}

static const char *const long_runs[] = {"endless_work", "endless_objects", "freed_while_its_maker_idles"};

static struct recording record_wrapped(const char *scenario)
{
    return record((struct probe){"shared", scenario, "CUDATRACE_MAX_SIZE=1M"});
}

TABLE_TEST(wrap_keeps_the_limit_and_all_after_the_horizon, long_runs)
{
    struct recording recording = record_wrapped(long_runs[row]);
    uint64_t horizon = header_of(&recording)->horizon, latest = horizon;

    ck_assert_int_le(file_size(&recording), 1 << 20);
    ck_assert_uint_gt(horizon, 0);
    for (const struct call *call; (call = trace_next(recording.trace));) {
        if (call->head.entry <= horizon)
            continue;
        ck_assert_uint_eq(call->head.entry, latest + 1);
        latest = call_exit(call);
    }
    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_CONTEXT_SYNC), 1);
    ck_assert_uint_gt(latest - horizon, 10000);
}

/* The probe's fixture holds four buffers, a stream and an event. */
TABLE_TEST(wrap_keeps_exactly_the_live_objects, long_runs)
{
    struct recording recording = record_wrapped(long_runs[row]);
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);

    for (const struct call *call; (call = trace_next(recording.trace));) {
        enum trace_op op = call->head.record.op;

        if (op == TRACE_OP_ALLOCATE)
            ck_assert(g_hash_table_add(live, GSIZE_TO_POINTER(call->memory.address)));
        else if (op == TRACE_OP_FREE)
            ck_assert(g_hash_table_remove(live, GSIZE_TO_POINTER(call->memory.address)));
        else if (op == TRACE_OP_STREAM_CREATE)
            ck_assert(g_hash_table_add(live, GSIZE_TO_POINTER(call->handles.stream)));
        else if (op == TRACE_OP_STREAM_DESTROY)
            ck_assert(g_hash_table_remove(live, GSIZE_TO_POINTER(call->handles.stream)));
    }
    ck_assert_uint_eq(g_hash_table_size(live), 5);
    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_EVENT_CREATE), 1);
    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_PRIMARY_RETAIN), 1);
}

static const struct {
    const char *scenario;
    unsigned dropped;
    bool forgets;
} demanding_runs[] = {
    {"endless_stacks", TRACE_FILE_STACKS_DROPPED, false},
    {"endless_kernels", TRACE_FILE_KERNELS_DROPPED, false},
    {"endless_leak", 0, true},
    {"crowd_of_threads", 0, false},
};

TABLE_TEST(the_limit_holds_and_the_trace_says_what_it_cost, demanding_runs)
{
    struct recording recording = record_wrapped(demanding_runs[row].scenario);

    ck_assert_int_le(file_size(&recording), 1 << 20);
    ck_assert_uint_gt(header_of(&recording)->horizon, 0);
    ck_assert_uint_eq(header_of(&recording)->flags, TRACE_FILE_EXITED | demanding_runs[row].dropped);
    ck_assert_int_eq(header_of(&recording)->forgotten_objects != 0, demanding_runs[row].forgets);
    ck_assert_uint_eq(count_calls(&recording, TRACE_OP_CONTEXT_SYNC), 1);
}

TEST(threads_that_share_chunks_lose_no_call)
{
    struct recording recording = record_wrapped("many_threads");
    uint64_t turn = 0;

    ck_assert_uint_eq(header_of(&recording)->horizon, 0);
    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_MEMSET));)
        ck_assert(call_succeeded(call) && call->copy.width == ++turn);
    ck_assert_uint_eq(turn, WORKERS * TURNS_PER_WORKER);
}

TEST(recording_stops_when_nothing_more_can_be_dropped)
{
    struct recording recording =
        try_recording((struct probe){"shared", "endless_pinning", "CUDATRACE_MAX_SIZE=1M"});

    ck_assert_int_eq(recording.outcome.status, 0);
    assert_contains(recording.outcome.errors, "live objects have filled CUDATRACE_MAX_SIZE");
    ck_assert_pstr_eq(strchr(recording.outcome.errors, '\n'), "\n");
    ck_assert_int_le(file_size(&recording), 1 << 20);
    ck_assert_uint_eq(header_of(&recording)->flags, TRACE_FILE_STOPPED | TRACE_FILE_EXITED);
}
