/* Launches that exact mode measured. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"

#define RANGE(mode, start, width)                                                                            \
    {                                                                                                        \
        start, width, 0, 1, TRACE_RANGE_##mode                                                               \
    }
#define ROWS(mode, start, width, pitch, count)                                                               \
    {                                                                                                        \
        start, width, pitch, count, TRACE_RANGE_##mode                                                       \
    }
#define WRITES(start, width) ((struct trace_range)RANGE(WRITE, start, width))
#define READS(start, width)  ((struct trace_range)RANGE(READ, start, width))

enum {
    NO_ALLOCATION = 0x18000000
};

static void new_measured_program(void)
{
    new_program();
    program_header()->flags |= TRACE_FILE_EXACT | TRACE_FILE_MEASURING;
}

static struct trace_measurement *measure_node(const struct call *launched, uint64_t node,
                                              struct trace_range range)
{
    size_t size = sizeof(struct trace_measurement) + sizeof range;
    struct trace_measurement *measurement = g_malloc0(size);
    struct call *call = add_call("measured", TRACE_OP_MEASURED, 0);

    measurement->head =
        (struct trace_definition){{.words = size / 8, .type = TRACE_MEASUREMENT}, call->head.entry};
    measurement->range_count = 1;
    measurement->ranges[0] = range;
    call->measured = (struct trace_measured){launched->head.entry, node, .measurement = measurement->head.id};
    add_definition(&measurement->head);
    return measurement;
}

static struct trace_measurement *measure(const struct call *launched, struct trace_range range)
{
    return measure_node(launched, 0, range);
}

static const struct {
    struct trace_range first, second;
    unsigned code_flags;
    const char *findings;
} range_pairs[] = {
    {RANGE(WRITE, BUFFER, 64), RANGE(READ, BUFFER + 63, 64), 0, RACE},
    {RANGE(WRITE, BUFFER, 64), RANGE(READ, BUFFER + 64, 64), 0, CLEAN},
    {RANGE(READ, BUFFER, 64), RANGE(READ, BUFFER, 64), 0, CLEAN},
    {RANGE(ATOMIC, BUFFER, 64), RANGE(ATOMIC, BUFFER, 64), 0, CLEAN},
    {RANGE(ATOMIC, BUFFER, 64), RANGE(WRITE, BUFFER, 64), 0, RACE},
    {ROWS(WRITE, BUFFER, 4, 8, 100), ROWS(WRITE, BUFFER + 4, 4, 8, 100), 0, CLEAN},
    {ROWS(WRITE, BUFFER, 4, 8, 100), RANGE(WRITE, BUFFER + 400, 4), 0, RACE},
    {ROWS(WRITE, BUFFER, 16, OTHER_BUFFER - BUFFER, 2), RANGE(READ, OTHER_BUFFER, 16), 0, RACE},
    {RANGE(WRITE, BUFFER, BUFFER_SIZE + 16), RANGE(READ, BUFFER + BUFFER_SIZE, 16), 0, RACE},
    {RANGE(WRITE, NO_ALLOCATION, 64), RANGE(READ, NO_ALLOCATION, 64), 0, RACE},
    {RANGE(WRITE, NO_ALLOCATION, 64), RANGE(WRITE, NO_ALLOCATION, 64), FOOTPRINT_CALLS, UNDECIDED},
    {RANGE(WRITE, BUFFER, 64), RANGE(WRITE, BUFFER, 64), FOOTPRINT_CALLS, RACE},
    {RANGE(WRITE, BUFFER, 4), RANGE(READ, BUFFER, 4), FOOTPRINT_POLLS | FOOTPRINT_SIGNALS, UNDECIDED},
};

TABLE_TEST(two_measured_kernels, range_pairs)
{
    new_measured_program();

    struct call *first = launch_inferred(STREAM_A, range_pairs[row].code_flags, NULL);
    measure(launch_inferred(STREAM_B, range_pairs[row].code_flags, NULL), range_pairs[row].second);
    measure(first, range_pairs[row].first);
    assert_findings(range_pairs[row].findings);
}

TEST(a_measurement_settles_a_warning_either_way)
{
    new_measured_program();
    sized(fill(BUFFER, STREAM_A), 64);

    struct call *call = launch(WRITER, BUFFER, 0, STREAM_B);
    assert_findings(LIKELY_RACE);
    ck_assert_int_eq(unchecked_count("unmeasured-launches"), 1);

    struct trace_measurement *measurement = measure(call, WRITES(BUFFER + 64, 64));
    assert_findings(CLEAN);
    ck_assert_int_eq(unchecked_count("indirect-accesses"), 0);
    measurement->flags = TRACE_MEASUREMENT_PARTIAL;
    assert_findings(LIKELY_RACE);
    ck_assert_int_eq(unchecked_count("partial-measurements"), 1);
    measurement->ranges[0].start = BUFFER;
    assert_findings(RACE);
    assert_says("evidence", "exact");
    assert_contains(cudatrace("analyze", write_program()).output, "argument 1");
}

TEST(a_warning_in_the_default_mode_points_to_exact_mode)
{
    new_program();
    fill(BUFFER, STREAM_A);
    launch(WRITER, BUFFER, 0, STREAM_B);
    assert_says("why", "--exact");
    program_header()->flags |= TRACE_FILE_EXACT;
    ck_assert_int_eq(unchecked_count("no-sanitizer"), 1);
}

TEST(a_stale_argument_counts_only_if_it_is_used)
{
    new_measured_program();
    release(BUFFER);

    struct trace_measurement *measurement = measure(launch(WRITER, BUFFER, 0, STREAM_A), WRITES(MANAGED, 64));
    assert_findings(CLEAN);
    measurement->ranges[0].start = BUFFER;
    assert_findings("error lifetime/use-after-free");
}

TEST(the_driver_may_reuse_freed_addresses)
{
    new_measured_program();
    release(BUFFER);
    measure(launch(WRITER, OTHER_BUFFER, 0, STREAM_A), WRITES(BUFFER, 64));
    assert_findings(CLEAN);
}

TEST(unknown_memory_races_with_a_copy_but_not_with_a_guess)
{
    new_measured_program();
    fill(NO_ALLOCATION, STREAM_A);
    sync_context();
    launch(WRITER, NO_ALLOCATION, 0, STREAM_A);
    measure(launch(OPAQUE, 0, 0, STREAM_B), READS(NO_ALLOCATION, 64));
    assert_findings(UNDECIDED);
    fill(NO_ALLOCATION, STREAM_A);
    assert_findings(RACE "; " UNDECIDED);
}

TEST(volatile_accesses_are_known_from_the_code)
{
    struct access flag = certain(ACCESS_ATOMIC, OTHER_BUFFER, 4);

    new_measured_program();
    measure(launch_inferred(STREAM_A, FOOTPRINT_ATTRIBUTED, &flag), WRITES(OTHER_BUFFER, 4));
    measure(launch_inferred(STREAM_B, FOOTPRINT_ATTRIBUTED, &flag), READS(OTHER_BUFFER, 4));
    assert_findings(UNDECIDED);
}

TEST(each_launch_of_a_graph_node_has_its_own_measurement)
{
    new_measured_program();
    instantiate_graph();
    as_node(FIRST_NODE, launch(OPAQUE, 0, 0, 0));
    fill(BUFFER, STREAM_B);
    measure_node(launch_graph(STREAM_A), FIRST_NODE, READS(OTHER_BUFFER, 64));
    assert_findings(CLEAN);
    measure_node(launch_graph(STREAM_A), FIRST_NODE, READS(BUFFER, 64));
    assert_findings(RACE);
}

TEST(packing_keeps_measurements)
{
    new_measured_program();
    fill(BUFFER, STREAM_A);
    measure(launch_inferred(STREAM_B, 0, NULL), READS(BUFFER, 64));

    char *path = write_program();
    ck_assert_int_eq(cudatrace("pack", path, "-o", path).status, 0);
    ck_assert_str_eq(findings_in(report_on_trace(path), false), RACE);
}

static const struct {
    uint32_t range_count;
    struct trace_range range;
} malformed[] = {
    {2, RANGE(READ, BUFFER, 4)},
    {1, RANGE(READ, BUFFER, 0)},
    {1, RANGE(READ, UINT64_MAX, 4)},
    {1, {BUFFER, 4, 0, 1, TRACE_RANGE_ATOMIC + 1}},
};

TABLE_TEST(a_malformed_measurement_is_refused, malformed)
{
    new_measured_program();
    measure(launch(WRITER, BUFFER, 0, STREAM_A), malformed[row].range)->range_count =
        malformed[row].range_count;
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 2);
}

static const struct {
    struct trace_range measured;
    enum access_mode inferred;
    int status;
} comparisons[] = {
    {RANGE(WRITE, OTHER_BUFFER, 128), ACCESS_WRITE, 0},
    {RANGE(WRITE, OTHER_BUFFER, 63), ACCESS_WRITE, 1},
    {RANGE(READ, OTHER_BUFFER, 64), ACCESS_WRITE, 1},
    {RANGE(READ, OTHER_BUFFER, 64), ACCESS_ATOMIC, 0},
    {ROWS(READ, OTHER_BUFFER, 4, 8, 16), ACCESS_READ, 1},
    {ROWS(READ, OTHER_BUFFER, 64, 80, 2), ACCESS_READ, 0},
};

TABLE_TEST(inference_is_compared_with_the_measurement, comparisons)
{
    struct access access = certain(comparisons[row].inferred, OTHER_BUFFER, 64);

    new_measured_program();
    measure(launch_inferred(STREAM_A, 0, &access), comparisons[row].measured);

    struct outcome outcome = cudatrace("kernels", "--compare", write_program());
    ck_assert_int_eq(outcome.status, comparisons[row].status);
    assert_contains(outcome.output, "accesses compared: 1");
}

TEST(run_refuses_a_bad_kernel_pattern)
{
    struct outcome outcome = cudatrace("run", "--exact-kernels", "(", "true");

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, "not a regular expression");
}

TEST(run_passes_exact_options_on)
{
    struct outcome outcome =
        cudatrace("run", "--allow-no-cuda", "--exact-kernels", "a|b", "--no-guards", "/bin/sh", "-c",
                  "echo $CUDATRACE_EXACT $CUDATRACE_EXACT_KERNELS $CUDATRACE_GUARDS");

    assert_contains(outcome.output, "1 a|b 0");
}

TEST(run_turns_guards_on_without_exact_mode)
{
    struct outcome outcome = cudatrace("run", "--allow-no-cuda", "--guards", "/bin/sh", "-c",
                                       "echo \"[$CUDATRACE_EXACT] $CUDATRACE_GUARDS\"");

    assert_contains(outcome.output, "[] 1");
}

static const struct {
    const char *option, *inherited, *guards;
} guard_defaults[] = {
    {"--no-cupti", "", "[copies]"},
    {"--no-cupti", "0", "[0]"},
    {"--no-guards", "1", "[0]"},
    {"--exact", "", "[]"},
};

TABLE_TEST(run_guards_copies_unless_told_otherwise, guard_defaults)
{
    g_autofree char *inherited = g_strconcat("CUDATRACE_GUARDS=", guard_defaults[row].inherited, NULL);
    struct outcome outcome =
        run_cudatrace_with(inherited, STRINGS("run", "--allow-no-cuda", guard_defaults[row].option, "/bin/sh",
                                              "-c", "echo \"[$CUDATRACE_GUARDS]\""));

    assert_contains(outcome.output, guard_defaults[row].guards);
}

TEST(a_failure_to_measure_does_not_pass)
{
    new_measured_program();
    fill(BUFFER, STREAM_A);
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 0);
    program_header()->flags |= TRACE_FILE_MEASURING_FAILED;
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 2);
}

TEST(freed_pool_memory_is_still_known_unless_its_context_was_reset)
{
    for (int resets = 0; resets < 2; resets++) {
        new_measured_program();
        with_memory("cuMemAllocAsync", TRACE_OP_ALLOCATE, NEW_BUFFER, BUFFER_SIZE, TRACE_MEMORY_POOL);
        release(NEW_BUFFER);
        if (resets)
            reset_primary(FIRST_GPU);
        measure(launch(OPAQUE, 0, 0, LEGACY), WRITES(NEW_BUFFER, 4));
        assert_findings(resets ? CLEAN : "error lifetime/use-after-free");
    }
}

/* Makes the launch's measurement one of `range` that goes on in the one with the id `rest`. */
static void continue_in(const struct call *launched, struct trace_range range, uint64_t rest)
{
    size_t size = sizeof(struct trace_measurement) + sizeof range + sizeof rest;
    struct trace_measurement *piece = g_malloc0(size);
    struct call *call = add_call("measured", TRACE_OP_MEASURED, 0);

    *piece = (struct trace_measurement){
        {{.words = size / 8, .type = TRACE_MEASUREMENT}, call->head.entry}, TRACE_MEASUREMENT_CONTINUED, 1};
    piece->ranges[0] = range;
    memcpy(&piece->ranges[1], &rest, sizeof rest);
    call->measured = (struct trace_measured){launched->head.entry, .measurement = piece->head.id};
    add_definition(&piece->head);
}

static const struct {
    uint64_t first, rest; /* the bytes that each piece lists */
    int64_t link;         /* from the id of the rest */
    const char *findings;
    int partial;
} chains[] = {
    {BUFFER + 64, BUFFER + 128, 0, CLEAN, 0},
    {BUFFER, BUFFER + 128, 0, RACE, 0},
    {BUFFER + 64, BUFFER, 0, RACE, 0},
    {BUFFER + 64, BUFFER + 128, -1, LIKELY_RACE, 1},
    {BUFFER + 64, BUFFER + 128, 1000, LIKELY_RACE, 1},
};

TABLE_TEST(a_long_measurement_is_whole_only_with_all_its_pieces, chains)
{
    new_measured_program();
    sized(fill(BUFFER, STREAM_A), 64);

    /* The rest is also the measurement of a launch that is not in the trace. */
    uint32_t rest = measure(&(struct call){0}, WRITES(chains[row].rest, 64))->head.id;
    continue_in(launch(WRITER, BUFFER, 0, STREAM_B), WRITES(chains[row].first, 64), rest + chains[row].link);
    assert_findings(chains[row].findings);
    ck_assert_int_eq(unchecked_count("partial-measurements"), chains[row].partial);
}
