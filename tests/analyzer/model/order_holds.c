/* Host functions and waiting kernels that may hold one side of a race back until the other is done. */
#include "tests/analyzer/judge.h"

enum {
    FUNCTION = 7,
    NEXT_FUNCTION,
    FAR = 100, /* operations */
};

static const struct {
    bool held_side_comes_first;
} sides[] = {{false}, {true}};

static void race_behind_function(bool held_side_comes_first)
{
    new_program();
    if (!held_side_comes_first)
        fill(BUFFER, STREAM_A);
    queue_function(FUNCTION, STREAM_B);
    fill(BUFFER, STREAM_B);
    if (held_side_comes_first)
        fill(BUFFER, STREAM_A);
}

static void assert_hidden(void)
{
    assert_findings(UNDECIDED);
    ck_assert_ptr_nonnull(json_at(report_on_program(), "findings/0/sites/1"));
}

TABLE_TEST(a_function_that_returns_after_the_other_side_is_done_orders_them, sides)
{
    race_behind_function(sides[row].held_side_comes_first);
    start_function(FUNCTION);
    sync_stream(STREAM_A);
    end_function(FUNCTION);
    sync_context();
    assert_hidden();
}

TABLE_TEST(a_function_that_returns_before_that_does_not, sides)
{
    race_behind_function(sides[row].held_side_comes_first);
    start_function(FUNCTION);
    end_function(FUNCTION);
    sync_stream(STREAM_A);
    assert_findings(RACE);
}

TEST(a_wait_counts_from_its_return)
{
    race_behind_function(false);
    start_function(FUNCTION);

    struct call *wait = sync_stream(STREAM_A);
    end_function(FUNCTION);
    returns_here(wait);
    assert_findings(RACE);
}

TEST(a_function_that_starts_after_the_other_side_is_done_gives_a_warning)
{
    race_behind_function(false);
    sync_stream(STREAM_A);
    start_function(FUNCTION);
    end_function(FUNCTION);
    assert_findings(LIKELY_RACE);
    assert_says("why", "queued behind a host function");
}

TEST(a_function_that_never_returns_gives_a_warning)
{
    race_behind_function(false);
    start_function(FUNCTION);
    assert_findings(LIKELY_RACE);
}

TEST(a_function_may_wait_for_another_streams_function)
{
    race_behind_function(false);
    queue_function(NEXT_FUNCTION, STREAM_A);
    start_function(FUNCTION);
    start_function(NEXT_FUNCTION);
    end_function(FUNCTION);
    end_function(NEXT_FUNCTION);
    assert_hidden();
}

TEST(a_function_may_poll_a_flag)
{
    race_behind_function(false);
    sized(fill(PINNED, STREAM_A), 4);
    start_function(FUNCTION);
    end_function(FUNCTION);
    assert_findings(LIKELY_RACE);
    assert_says("why", "may have polled");
}

TEST(every_function_before_the_work_counts_on_any_stream)
{
    new_program();
    fill(BUFFER, STREAM_A);
    queue_function(FUNCTION, STREAM_C);
    record_on(EVENT, STREAM_C);
    queue_function(NEXT_FUNCTION, STREAM_B);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    start_function(NEXT_FUNCTION);
    end_function(NEXT_FUNCTION);
    start_function(FUNCTION);
    sync_stream(STREAM_A);
    end_function(FUNCTION);
    assert_hidden();
}

TEST(a_function_that_signals_and_lingers_excuses_no_work_before_it)
{
    new_program();
    queue_function(FUNCTION, STREAM_C);
    start_function(FUNCTION);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    queue_function(NEXT_FUNCTION, STREAM_B);
    sync_stream(STREAM_A);
    end_function(FUNCTION);
    assert_findings(RACE);
}

TEST(a_function_before_both_sides_excuses_neither)
{
    new_program();
    queue_function(FUNCTION, STREAM_A);
    record_on(EVENT, STREAM_A);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_functions_end_says_nothing_of_the_work_behind_it)
{
    new_program();
    queue_function(FUNCTION, STREAM_A);
    fill(BUFFER, STREAM_A);
    start_function(FUNCTION);
    end_function(FUNCTION);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

static const struct {
    uint64_t awaited_first;
    const char *findings;
} older_traces[] = {{STREAM_A, LIKELY_RACE}, {STREAM_B, RACE}};

TABLE_TEST(without_recorded_ends_a_wait_shows_that_a_function_has_returned, older_traces)
{
    race_behind_function(false);
    program_header()->flags &= ~TRACE_FILE_HOST_FUNCTIONS;
    start_function(FUNCTION);
    sync_stream(older_traces[row].awaited_first);
    sync_context();
    assert_findings(older_traces[row].findings);
}

TEST(a_function_that_the_ring_recycled_may_still_hold_its_stream)
{
    new_program();
    queue_function(FUNCTION, STREAM_B);
    wrap_here();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_hidden();
    sync_context();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE "; " UNDECIDED);
}

TEST(repeats_of_a_held_race_are_one_finding)
{
    new_program();

    struct call *first = NULL, *second = NULL;
    for (unsigned round = 1; round <= 3; round++) {
        struct call *earlier = fill(BUFFER, STREAM_A);
        queue_function(round, STREAM_B);
        struct call *later = fill(BUFFER, STREAM_B);

        first = first ? from_line_of(earlier, first) : earlier;
        second = second ? from_line_of(later, second) : later;
        start_function(round);
        end_function(round);
        sync_context();
    }
    assert_findings(RACE " x3");
}

static void queue_other_work(uint64_t stream)
{
    for (unsigned i = 0; i < FAR; i++)
        fill(OTHER_BUFFER + (stream - STREAM_A) * 64 + 64, stream)->copy.width = 64;
}

static void hand_on(uint64_t from, uint64_t to)
{
    record_on(EVENT, from);
    wait_event(to, EVENT);
}

static const uint64_t signalling_streams[] = {STREAM_A, STREAM_C};

TABLE_TEST(a_kernel_may_signal_the_host_from_afar, signalling_streams)
{
    new_program();
    fill(BUFFER, STREAM_A);
    queue_other_work(STREAM_A);
    hand_on(STREAM_A, signalling_streams[row]);
    launch_inferred_on(PINNED, signalling_streams[row], FOOTPRINT_SIGNALS, NULL);
    fill(BUFFER, STREAM_B);
    assert_hidden();
    fill(BUFFER, STREAM_A);
    assert_findings(RACE "; " UNDECIDED);
}

TEST(a_signal_from_an_unrelated_stream_excuses_nothing)
{
    new_program();
    fill(BUFFER, STREAM_A);
    launch_inferred_on(PINNED, STREAM_C, FOOTPRINT_SIGNALS, NULL);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

static const uint64_t polling_streams[] = {STREAM_B, STREAM_C};

static void race_far_behind_poller(uint64_t stream)
{
    struct access flag = certain(ACCESS_ATOMIC, OTHER_BUFFER, 4);

    new_program();
    fill(BUFFER, STREAM_A);
    launch_inferred(stream, FOOTPRINT_POLLS, &flag);
    hand_on(stream, STREAM_B);
    queue_other_work(STREAM_B);
    fill(BUFFER, STREAM_B);
}

TABLE_TEST(a_kernel_may_wait_from_afar_for_a_flag_that_is_set_later, polling_streams)
{
    race_far_behind_poller(polling_streams[row]);
    sized(fill(OTHER_BUFFER, STREAM_A), 4);
    sync_context();
    assert_findings(UNDECIDED "; " UNDECIDED);
}

TABLE_TEST(or_for_the_host, polling_streams)
{
    race_far_behind_poller(polling_streams[row]);
    sync_stream(STREAM_A);
    sync_context();
    assert_hidden();
}

TABLE_TEST(with_no_sign_of_either_the_race_is_a_warning, polling_streams)
{
    race_far_behind_poller(polling_streams[row]);
    sync_context();
    assert_findings(LIKELY_RACE);
    assert_says("why", "a kernel that waits for a flag");
}

TEST(a_kernel_that_has_finished_waits_for_nothing)
{
    new_program();
    launch_inferred(STREAM_B, FOOTPRINT_POLLS, NULL);
    sync_stream(STREAM_B);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_kernel_may_wait_for_a_device_variable)
{
    new_program();
    fill(BUFFER, STREAM_A);
    launch_inferred_on(0, STREAM_B, FOOTPRINT_POLLS, NULL);
    fill(BUFFER, STREAM_B);
    assert_findings(LIKELY_RACE);
    launch_inferred_on(0, STREAM_A, FOOTPRINT_SIGNALS, NULL);
    assert_hidden();
}

static const unsigned distances[] = {0, 14, 15, 16, FAR};

TABLE_TEST(the_distance_from_a_polling_kernel_makes_no_difference, distances)
{
    new_program();
    launch_inferred(STREAM_A, FOOTPRINT_POLLS | FOOTPRINT_ATTRIBUTED, NULL);
    for (unsigned i = 0; i < distances[row]; i++)
        fill(OTHER_BUFFER, STREAM_A);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    sync_context();
    assert_findings(LIKELY_RACE);
}
