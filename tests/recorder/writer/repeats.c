/* Repeated queries are left out and repeated launches are short, with nothing lost. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

static const struct {
    const char *scenario;
    enum trace_op op;
    unsigned fewest, most; /* successes in the trace */
} polls[] = {
    {"polling_what_is_done", TRACE_OP_EVENT_QUERY, 100, 100},
    {"polling_from_two_threads", TRACE_OP_STREAM_QUERY, 2, 10},
    {"polling_for_another_threads_work", TRACE_OP_STREAM_QUERY, 300, 300},
};

TABLE_TEST(only_news_is_recorded, polls)
{
    struct recording recording = record((struct probe){"shared", polls[row].scenario, NULL});
    unsigned successes = 0;

    for (const struct call *call; (call = next_call_of(&recording, polls[row].op));)
        successes += call_succeeded(call);
    ck_assert_uint_ge(successes, polls[row].fewest);
    ck_assert_uint_le(successes, polls[row].most);
}

static const struct probe loops[] = {
    {"shared", "repeated_launches", NULL},
    {"shared", "drifting_launches", NULL},
    {"shared", "ever_new_launches", NULL},
    {"shared", "ever_new_launches", "CUDATRACE_MAX_SIZE=1M"},
};

TABLE_TEST(launches_read_back_exactly, loops)
{
    struct recording recording = record(loops[row]);

    assert_expected_calls(&recording);
    ck_assert_uint_le(trace_definitions(recording.trace, TRACE_PATTERN)->len, 1024);
}

TEST(a_repeated_launch_takes_56_bytes)
{
    struct recording recording = record(loops[0]);
    unsigned launches = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_LAUNCH)); launches++)
        ck_assert_uint_eq(trace_record_size(call->record), 56);
    ck_assert_uint_eq(launches, 3000);
    ck_assert_uint_eq(trace_definitions(recording.trace, TRACE_PATTERN)->len, 7);
}

TEST(wide_arguments_read_back_exactly)
{
    struct recording recording = record((struct probe){"shared", "wide_launches", NULL});
    unsigned launches = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_LAUNCH)); launches++) {
        const uint32_t *words = (const void *)call->tail;
        uint32_t sum = 0;

        for (size_t at = 0; at < call->launch.argument_bytes / sizeof *words; at++)
            sum = sum * 31 + words[at];
        ck_assert_uint_eq(call->launch.grid[0], 1 + sum % INT32_MAX);
        ck_assert_uint_eq(call->launch.grid[1], 1 + launches);
    }
    ck_assert_uint_eq(launches, 3000);
}

TEST(arguments_survive_a_change_of_the_kernels_id)
{
    struct recording recording = record((struct probe){"shared", "launches_after_a_retry", NULL});
    unsigned launches = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_LAUNCH)); launches++)
        ck_assert_uint_eq(*(const uint32_t *)(const void *)call->tail, launches > 2 ? launches : 0);
    ck_assert_uint_eq(launches, 10);
}

TEST(each_place_keeps_its_own_stack)
{
    struct recording recording = record((struct probe){"shared", "launches_from_a_hundred_places", NULL});
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    uint32_t stacks[101] = {0};
    unsigned strays = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_LAUNCH));) {
        uint32_t *known = &stacks[call->launch.grid[0]];

        strays += *known && *known != call->head.stack;
        *known = call->head.stack;
        g_hash_table_add(places, GUINT_TO_POINTER(*known));
    }
    ck_assert_uint_eq(strays, 0);
    ck_assert_uint_eq(g_hash_table_size(places), 100);
}

TEST(only_the_repeats_inside_a_capture_are_captured)
{
    struct recording recording = record((struct probe){"shared", "repeated_launch_is_captured", NULL});
    unsigned launches = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_LAUNCH)); launches++)
        ck_assert_int_eq((call->head.flags & TRACE_CALL_CAPTURED) != 0, launches / 10 == 1);
    ck_assert_uint_eq(launches, 30);
}

TEST(times_stay_within_the_run)
{
    const uint64_t slack = 1000000;
    uint64_t start = g_get_real_time() * 1000;
    struct recording recording = record(loops[0]);
    uint64_t end = g_get_real_time() * 1000, previous = start;

    for (const struct call *call; (call = trace_next(recording.trace)); previous = call->head.time) {
        ck_assert_uint_ge(call->head.time + slack, previous);
        ck_assert_uint_le(call->head.time + (uint64_t)call->head.duration * TRACE_DURATION_UNIT_NS,
                          end + slack);
    }
    ck_assert_uint_gt(previous, start);
}
