/* What `pack --scrub` leaves of kernels' arguments. */
#include "analyzer/read/call.h"
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"

#define SECRET UINT64_C(0x5345435245542121)

/* The second argument of each launch, in a graph's node too. */
static GArray *numbers_in(const char *path)
{
    struct trace *trace = trace_open(path, NULL);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct call action;

    ck_assert(trace && !trace_facts(trace)->damaged);
    ck_assert_uint_eq(trace_definitions(trace, TRACE_PATTERN)->len, 0);
    for (const struct call *call; (call = trace_next(trace));) {
        if (call->head.record.op == TRACE_OP_GRAPH_NODE && call_decode_action(call, &action))
            call = &action;
        if (call->head.record.op == TRACE_OP_LAUNCH)
            g_array_append_vals(numbers, call->tail + sizeof(uint64_t), 1);
    }
    trace_close(trace);
    return numbers;
}

TEST(pointers_stay_and_other_words_only_stay_equal_or_different)
{
    const uint64_t given[] = {SECRET, SECRET + 1, SECRET, 0, OTHER_BUFFER + 8};

    new_program();
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        launch(WRITER, BUFFER, given[i], STREAM_A);
    instantiate_graph();
    as_node(FIRST_NODE, launch(WRITER, BUFFER, SECRET, STREAM_A));

    g_autoptr(GArray) numbers = numbers_in(packed_copy(write_program(), "--scrub"));
    const uint64_t *left = (const uint64_t *)numbers->data;
    ck_assert_uint_eq(numbers->len, 6);
    ck_assert_uint_eq((uint32_t)left[0], 1);
    ck_assert_uint_eq(left[1], left[0] + 1);
    ck_assert_uint_eq(left[2], left[0]);
    ck_assert_uint_eq(left[3], 0);
    ck_assert_uint_eq(left[4], OTHER_BUFFER + 8);
    ck_assert_uint_eq(left[5], left[0]);
}

TEST(launches_that_differed_only_in_a_number_keep_their_own_footprints)
{
    struct access half = {extent_linear(BUFFER, 64), ACCESS_WRITE, EVIDENCE_INFERRED, CERTAIN,
                          .parameter = 0};

    for (int overlaps = 0; overlaps < 2; overlaps++) {
        new_program();
        half.extent.start = BUFFER;
        launch_inferred_on(BUFFER, STREAM_A, FOOTPRINT_ATTRIBUTED | FOOTPRINT_EXHAUSTIVE, &half);
        half.extent.start += 64 - overlaps;
        launch_inferred_on(BUFFER, STREAM_B, FOOTPRINT_ATTRIBUTED | FOOTPRINT_EXHAUSTIVE, &half);

        char *twice = packed_copy(packed_copy(write_program(), "--scrub"), "--scrub");
        ck_assert_str_eq(findings_in(report_on_trace(twice), false), overlaps ? RACE : CLEAN);
    }
}

TEST(a_launch_in_a_pattern_is_scrubbed_too)
{
    struct {
        struct trace_definition head;
        struct trace_launch launch;
        uint64_t arguments[2];
    } pattern = {{{sizeof pattern / 8, TRACE_PATTERN, 0}, 1},
                 {STREAM_B, WRITER, .grid = {1, 1, 1}, {1, 1, 1}, 0, sizeof pattern.arguments},
                 {BUFFER, SECRET}};

    new_program();
    add_definition(g_memdup2(&pattern, sizeof pattern));
    launch(WRITER, BUFFER, SECRET, STREAM_A);

    struct call *call = add_call("cuLaunchKernel", TRACE_OP_PATCHED_LAUNCH, TRACE_CALL_ASYNC);
    call->tail = g_memdup2(&(struct trace_patched){.pattern = 1}, sizeof(struct trace_patched));
    call->tail_size = sizeof(struct trace_patched);

    char *scrubbed = packed_copy(write_program(), "--scrub");
    g_autoptr(GArray) numbers = numbers_in(scrubbed);
    ck_assert_uint_eq(numbers->len, 2);
    ck_assert_uint_eq((uint32_t)g_array_index(numbers, uint64_t, 1), 1);
    ck_assert_str_eq(findings_in(report_on_trace(scrubbed), false), LIKELY_RACE);
}
