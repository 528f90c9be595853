/* Where progress markers go, and what the trace holds of them. What needs a GPU is in marker_manners.cu. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"
#include "trace/progress.h"

#include <signal.h>

#define SPARSE "CUDATRACE_MARKERS=1"
#define ALL    "CUDATRACE_MARKERS=all"
#define MARKED (TRACE_CALL_MARKED_BEFORE | TRACE_CALL_MARKED_AFTER)

/* A letter for each launch, copy and wait, in order, and a bar for each marker. */
static char *outline(struct recording recording)
{
    static const char letters[TRACE_OP_COUNT] = {
        [TRACE_OP_LAUNCH] = 'k', [TRACE_OP_COPY] = 'c', [TRACE_OP_STREAM_WAIT] = 'w'};
    GString *text = g_string_new(NULL);

    for (const struct call *call; (call = trace_next(recording.trace));)
        if (letters[call->head.record.op])
            g_string_append_printf(text, "%s%c%s", call->head.flags & TRACE_CALL_MARKED_BEFORE ? "|" : "",
                                   letters[call->head.record.op],
                                   call->head.flags & TRACE_CALL_MARKED_AFTER ? "|" : "");
    return g_string_free(text, false);
}

static const struct {
    const char *scenario, *variable, *outline;
} placements[] = {
    {"launches_programmatically", ALL, "k|kwkk|k"},
    {"launches_programmatically", SPARSE, "k||k|wk|k||k|"},
    {"launches_programmatically", NULL, "k||k|wk|k||k|"},
    {"launches_programmatically", "CUDATRACE_MARKERS=0", "kkwkkk"},
    {"uses_the_legacy_stream_beside_a_blocking_one", ALL, "kkkcck|"},
    {"uses_the_legacy_stream_beside_an_idle_one", ALL, "k|k|"},
    {"launches_around_a_reset", ALL, "k|k|"},
};

TABLE_TEST(markers_go_only_where_they_order_nothing, placements)
{
    struct probe probe = {"shared", placements[row].scenario, placements[row].variable};

    ck_assert_str_eq(outline(record(probe)), placements[row].outline);
}

struct census {
    unsigned launches, marked, marked_before;
    uint64_t first_time, last_time;
};

static struct census count_markers(const char *scenario, const char *variable)
{
    struct recording recording = record((struct probe){"shared", scenario, variable});
    struct census census = {0};

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_LAUNCH));) {
        census.first_time = census.launches++ ? census.first_time : call->head.time;
        census.last_time = call->head.time;
        census.marked += __builtin_popcount(call->head.flags & MARKED);
        census.marked_before += !!(call->head.flags & TRACE_CALL_MARKED_BEFORE);
    }
    return census;
}

/* At 10 µs each, that is 2% of whatever time the loop took. Bursts come on top. */
TEST(a_loop_gets_a_marker_every_500_microseconds_at_most)
{
    struct census census = count_markers("launches_in_a_loop", SPARSE);

    ck_assert_uint_gt(census.marked, 8);
    ck_assert_uint_le(census.marked, 32 + (census.last_time - census.first_time) / 500000);
}

TEST(plain_launches_leave_markers_for_the_waits)
{
    struct recording recording = record((struct probe){"shared", "waits_now_and_then", SPARSE});
    unsigned marked = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_STREAM_WAIT));)
        marked += !!(call->head.flags & TRACE_CALL_MARKED_BEFORE);
    ck_assert_uint_ge(marked, 4);
}

TEST(markers_leave_most_of_a_blocked_queue_to_the_program)
{
    ck_assert_uint_eq(count_markers("queues_much_behind_a_hang", SPARSE).marked_before, 1 + 128);
}

TEST(streams_that_are_done_give_their_counters_to_new_ones)
{
    ck_assert_uint_eq(count_markers("launches_on_many_streams", ALL).marked, 1000);
}

static const struct {
    const char *scenario;
    int signal;
} deaths[] = {{"is_killed_in_a_hang", SIGALRM}, {"aborts_after_a_fault", SIGABRT}};

TABLE_TEST(the_trace_of_a_dead_process_has_the_last_marker_reached, deaths)
{
    struct recording recording = try_recording((struct probe){"shared", deaths[row].scenario, SPARSE});
    const struct trace_progress *progress = trace_definitions(recording.trace, TRACE_PROGRESS)->pdata[0];
    next_call_of(&recording, TRACE_OP_LAUNCH);

    uint64_t second_launch = next_call_of(&recording, TRACE_OP_LAUNCH)->head.entry;

    ck_assert_int_eq(recording.outcome.status, KILLED_BY + deaths[row].signal);
    ck_assert_uint_eq(progress->reached[0], trace_marker(second_launch, TRACE_MARKER_BEFORE));
    ck_assert_uint_eq(progress->lacks_events, deaths[row].signal == SIGABRT);
    ck_assert_uint_ge(progress->stamp, next_call_of(&recording, TRACE_OP_STREAM_SYNC)->head.entry);
}

TEST(the_end_of_a_streams_last_kernel_is_learned_from_an_event)
{
    struct recording recording = record((struct probe){"shared", "idles_after_a_launch", NULL});
    const struct trace_progress *progress = trace_definitions(recording.trace, TRACE_PROGRESS)->pdata[0];

    ck_assert_uint_eq(
        progress->reached[0],
        trace_marker(next_call_of(&recording, TRACE_OP_LAUNCH)->head.entry, TRACE_MARKER_AFTER));
}

TEST(a_launch_that_hangs_in_loading_its_kernel_is_an_open_call)
{
    struct recording recording = try_recording((struct probe){"shared", "hangs_in_loading_a_kernel", NULL});
    const struct call *call = trace_next(recording.trace);

    while (call && call->head.span)
        call = trace_next(recording.trace);
    ck_assert_ptr_nonnull(call);
    ck_assert_str_eq(trace_api_name(recording.trace, call->head.api), "cuLaunchKernel");
    ck_assert_uint_eq(call->head.span, 0);
    ck_assert_ptr_null(trace_next(recording.trace));
}

TEST(the_heartbeat_goes_on_while_the_program_waits)
{
    struct recording recording = try_recording((struct probe){"shared", "is_killed_in_a_hang", NULL});

    ck_assert_uint_gt(header_of(&recording)->alive_time,
                      next_call_of(&recording, TRACE_OP_STREAM_SYNC)->head.time);
}

static const char *const delicate_programs[] = {"main_thread_leaves", "awaits_a_blocked_signal"};

TABLE_TEST(the_heartbeat_neither_keeps_a_process_alive_nor_takes_its_signals, delicate_programs)
{
    struct recording recording = record((struct probe){"shared", delicate_programs[row], NULL});

    ck_assert_uint_ne(header_of(&recording)->alive_time, 0);
}

TEST(a_forked_child_leaves_its_parents_markers_alone)
{
    struct probe probe = {"shared", "forks_a_child_whose_calls_fail", "CUDATRACE_DIR=both"};

    ck_assert_int_eq(try_recording(probe).outcome.status, 0);
}

TEST(a_bad_setting_is_named)
{
    struct recording recording =
        try_recording((struct probe){"shared", "launches_around_a_reset", "CUDATRACE_MARKERS=every"});

    assert_contains(recording.outcome.errors, "CUDATRACE_MARKERS=every is not 0, 1 or all");
    ck_assert_str_eq(outline(recording), "k|k|");
}
