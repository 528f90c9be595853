/* timeline, on programs that no recorded trace is like. tests/timeline/ gives those to Perfetto. */
#include "analyzer/base/compare.h"
#include "analyzer/views/timeline/lanes.h"
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/views/views.h"

struct slice {
    int64_t row, start, end;
    const char *name;
};

static int64_t nanoseconds_at(json_t *event, const char *key)
{
    return (int64_t)(json_real_value(json_at(event, key)) * 1000 + 0.5);
}

static int compare_slices(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;

    return a->row == b->row ? COMPARE(a->start, b->start) : COMPARE(a->row, b->row);
}

static void assert_nested(const struct slice *slices, size_t count)
{
    for (const struct slice *outer = slices; outer < slices + count; outer++)
        for (const struct slice *inner = outer + 1;
             inner < slices + count && inner->row == outer->row && inner->start < outer->end; inner++)
            if (inner->start == outer->start || inner->end > outer->end)
                ck_abort_msg("%s straddles %s", inner->name, outer->name);
}

static json_t *events_of_program(void)
{
    return json_at(json_of(cudatrace("timeline", write_program())), "traceEvents");
}

/* By track and start. Asserts that they nest. */
static GArray *slices_of_program(void)
{
    GArray *slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
    json_t *events = events_of_program(), *event;
    size_t index;

    json_array_foreach (events, index, event) {
        struct slice slice = {json_integer_value(json_at(event, "tid")), nanoseconds_at(event, "ts"),
                              nanoseconds_at(event, "ts") + nanoseconds_at(event, "dur"),
                              json_string_value(json_at(event, "name"))};

        if (json_at(event, "dur"))
            g_array_append_val(slices, slice);
    }
    g_array_sort(slices, compare_slices);
    assert_nested((const struct slice *)slices->data, slices->len);
    return slices;
}

static unsigned count_named(const GArray *slices, const char *pattern, struct slice *last)
{
    unsigned count = 0;

    for (guint i = 0; i < slices->len; i++) {
        if (g_pattern_match_simple(pattern, g_array_index(slices, struct slice, i).name)) {
            *last = g_array_index(slices, struct slice, i);
            count++;
        }
    }
    return count;
}

static struct slice only(const GArray *slices, const char *pattern)
{
    struct slice slice;

    ck_assert_uint_eq(count_named(slices, pattern, &slice), 1);
    return slice;
}

/* In microseconds, and in the order of the calls: a packed trace stores the time since the one before. */
static struct call *timed(uint64_t start, uint32_t duration, struct call *call)
{
    static uint64_t previous;

    call->head.time = (start - previous) * 1000;
    previous = start;
    call->head.duration = duration * 1000 / TRACE_DURATION_UNIT_NS;
    return call;
}

TEST(work_lasts_from_its_enqueue_to_the_wait_that_covers_it)
{
    new_program();
    timed(10, 1, launch(WRITER, BUFFER, 0, STREAM_A));
    timed(12, 1, record_on(EVENT, STREAM_A));
    timed(20, 1, copy_async(PINNED, BUFFER, STREAM_A));
    timed(22, 1, fill(OTHER_BUFFER, STREAM_B));
    timed(30, 5, sync_event(EVENT));
    timed(40, 5, sync_stream(STREAM_A));

    GArray *slices = slices_of_program();
    struct slice kernel = only(slices, "writer*"), copy = only(slices, "copy device-to-host");
    ck_assert_int_eq(kernel.start / 1000, 10);
    ck_assert_int_eq(kernel.end, 35000);
    ck_assert_int_eq(copy.start / 1000, 20);
    ck_assert_int_eq(copy.end, 45000);
    ck_assert_int_gt(only(slices, "memset (never seen to finish)").end, 45000);
}

TEST(ranges_enclose_their_calls)
{
    new_program();
    in_ranges("step;forward");
    timed(10, 1, sync_context());
    timed(12, 1, sync_context());
    in_ranges("step;backward");
    timed(20, 2, sync_context());
    in_ranges(NULL);
    timed(30, 1, sync_context());

    GArray *slices = slices_of_program();
    ck_assert_int_eq(only(slices, "step").start, 10000);
    ck_assert_int_eq(only(slices, "forward").end, 13000);
    ck_assert_int_eq(only(slices, "backward").start, 20000);
    ck_assert_int_eq(only(slices, "step").end, 22000);
}

TEST(an_open_call_lasts_as_long_as_its_process)
{
    new_program();
    program_header()->flags = 0;
    program_header()->alive_time = 5000000;
    timed(10, 0, sync_context())->head.span = 0;
    ck_assert_int_ge(only(slices_of_program(), "cuCtxSynchronize (never returned)").end, 5000000);
}

TEST(a_deep_queue_loses_no_work)
{
    struct slice last;

    new_program();
    for (unsigned i = 1; i <= 3 * DEEPEST_NESTING; i++)
        timed(i, 0, launch(READER, BUFFER, 0, STREAM_A));
    timed(1000, 0, sync_context());
    ck_assert_uint_eq(count_named(slices_of_program(), "reader(float const*, long)", &last),
                      3 * DEEPEST_NESTING);
    ck_assert_int_eq(last.end - last.start, 1);
}

TEST(tracks_carry_the_programs_names_and_the_wrap)
{
    new_program();
    wrap_here();
    name_thread(MAIN_THREAD, "trainer");
    name_stream(STREAM_B, "upload");
    fill(BUFFER, STREAM_B);

    char *text = json_dumps(events_of_program(), JSON_COMPACT);
    assert_contains(text, "{\"name\":\"trainer\"}");
    assert_contains(text, "stream 2 \\\"upload\\\" (non-blocking), context 1 on device 0");
    assert_contains(text, "the trace wrapped");
}

static struct call *random_call(GRand *random, unsigned *launches)
{
    uint64_t stream = STREAM_A + g_rand_int_range(random, 0, 2),
             event = EVENT + g_rand_int_range(random, 0, 2);

    switch (g_rand_int_range(random, 0, 12)) {
    case 0:
        return sync_event(event);
    case 1:
    case 2:
        return record_on(event, stream);
    case 3:
        return wait_event(stream, event);
    case 4:
        *launches += 2;
        return launch_graph(stream);
    default:
        ++*launches;
        return launch(READER, BUFFER, 0, stream);
    }
}

REPEATED_TEST(slices_nest_whatever_the_clock_says, 8)
{
    static const char *const ranges[] = {NULL, "a", "a;b", "c;b"};
    GRand *random = g_rand_new_with_seed(row);
    unsigned launches = 0;
    struct slice last;

    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, launch(READER, BUFFER, 0, 0));
    as_node(SECOND_NODE, launch(READER, BUFFER, 0, 0));
    for (unsigned i = 0; i < 400; i++) {
        on_thread(MAIN_THREAD + g_rand_boolean(random));
        in_ranges(ranges[g_rand_int_range(random, 0, G_N_ELEMENTS(ranges))]);

        struct call *call = timed(i * row + g_rand_int_range(random, 0, 9), g_rand_int_range(random, 0, 9),
                                  random_call(random, &launches));
        if (g_rand_boolean(random)) {
            timed(i * row, g_rand_int_range(random, 0, 20), add_call("cuInner", TRACE_OP_OTHER, 0));
            returns_here(call);
        }
    }
    ck_assert_uint_eq(count_named(slices_of_program(), "reader*", &last), launches);
}
