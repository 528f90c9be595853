/* What progress markers do to the reports on hangs and faults, and that they do nothing else. */
#include "tests/analyzer/judge.h"
#include "trace/progress.h"

static struct trace_progress *progress;
static unsigned stream_count;

static void new_marked_program(void)
{
    new_program();
    program_header()->flags = TRACE_FILE_DIED;
    progress = g_new0(struct trace_progress, 1);
    progress->head.record = (struct trace_record){sizeof *progress / 8, .type = TRACE_PROGRESS};
    progress->stamp = UINT64_MAX;
    stream_count = 0;
    add_definition(&progress->head);
}

static struct call *marked_before(struct call *call)
{
    return flagged(call, TRACE_CALL_MARKED_BEFORE);
}

static struct call *marked_after(struct call *call)
{
    return flagged(call, TRACE_CALL_MARKED_AFTER);
}

/* The last marker that its stream has reached. */
static struct call *reached(struct call *call, enum trace_marker_side side)
{
    progress->reached[stream_count++] = trace_marker(call->head.entry, side);
    return side == TRACE_MARKER_NONE     ? call
           : side == TRACE_MARKER_BEFORE ? marked_before(call)
                                         : marked_after(call);
}

static void hang_in(struct call *call)
{
    call->head.span = 0;
}

static void fault_in(struct call *call)
{
    fails(call, CUDA_ERROR_ILLEGAL_ADDRESS);
}

/* "NAME:DETAIL" for each queued site, joined by commas. */
static char *queued_at(const char *path)
{
    json_t *sites = json_at(report_on_program(), path);
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i);
        const char *name = text_at(site, json_at(site, "kernel") ? "kernel" : "call");
        const char *detail = json_string_value(json_at(site, "detail"));

        if (g_str_equal(text_at(site, "role"), "queued"))
            g_string_append_printf(text, "%s%.*s%s%s", i ? ", " : "", (int)strcspn(name, "("), name,
                                   detail ? ":" : "", detail ? detail : "");
    }
    return g_string_free(text, false);
}

#define assert_awaited(expected)  ck_assert_str_eq(queued_at("traces/0/open_calls/0/waits_for"), expected)
#define assert_suspects(expected) ck_assert_str_eq(queued_at("findings/0/sites"), expected)

TEST(a_hang_leads_with_the_head_of_the_chain_in_another_stream)
{
    new_marked_program();
    launch(READER, OTHER_BUFFER, 0, STREAM_B);
    reached(launch(READER, BUFFER, 0, STREAM_A), TRACE_MARKER_AFTER);
    marked_after(launch(WRITER, BUFFER, 0, STREAM_A));
    record_on(EVENT, STREAM_A);
    reached(wait_event(STREAM_B, EVENT), TRACE_MARKER_BEFORE);
    launch(OPAQUE, MANAGED, 0, STREAM_B);
    hang_in(sync_stream(STREAM_B));
    assert_awaited("writer:running, opaque:not started");
}

TEST(a_stream_may_have_reached_no_marker)
{
    new_marked_program();
    launch(READER, OTHER_BUFFER, 0, STREAM_B);
    marked_after(reached(launch(WRITER, BUFFER, 0, STREAM_A), TRACE_MARKER_NONE));
    fill(BUFFER, STREAM_A);
    hang_in(sync_context());
    assert_awaited("writer:running, reader, cuMemsetD8Async:not started");
}

TEST(the_stuck_launch_is_not_counted_in_with_others_of_its_line)
{
    new_marked_program();

    struct call *first = reached(launch(WRITER, BUFFER, 0, STREAM_A), TRACE_MARKER_AFTER);
    for (int i = 0; i < 3; i++)
        marked_after(from_line_of(launch(WRITER, BUFFER, 0, STREAM_A), first));
    hang_in(sync_context());
    assert_awaited("writer:running, writer:not started");
}

static const unsigned waiting_code[] = {FOOTPRINT_POLLS, FOOTPRINT_SLEEPS};

TABLE_TEST(between_two_markers_the_kernel_that_can_wait_comes_first, waiting_code)
{
    new_marked_program();
    reached(launch(READER, BUFFER, 0, STREAM_A), TRACE_MARKER_BEFORE);
    launch_inferred(STREAM_A, waiting_code[row], NULL);
    marked_after(launch(WRITER, BUFFER, 0, STREAM_A));
    hang_in(sync_context());
    assert_awaited(
        "inferred:likely running, since it can wait, reader:perhaps running, writer:perhaps running");
}

TEST(a_marker_on_the_legacy_stream_speaks_for_blocking_streams)
{
    new_marked_program();
    launch(READER, BUFFER, 0, BLOCKING_A);
    marked_after(reached(launch(WRITER, BUFFER, 0, LEGACY), TRACE_MARKER_BEFORE));
    launch(OPAQUE, BUFFER, 0, BLOCKING_B);
    hang_in(sync_context());
    assert_awaited("writer:running, opaque:not started");
}

TEST(a_marker_that_was_queued_after_the_last_look_says_nothing)
{
    new_marked_program();
    progress->stamp = reached(launch(READER, BUFFER, 0, STREAM_A), TRACE_MARKER_AFTER)->head.entry;
    marked_after(launch(WRITER, BUFFER, 0, STREAM_A));
    launch(OPAQUE, BUFFER, 0, STREAM_A);
    hang_in(sync_context());
    assert_awaited("writer, opaque");
}

TEST(what_the_host_has_seen_since_the_last_look_prevails)
{
    new_marked_program();
    reached(launch(READER, BUFFER, 0, STREAM_A), TRACE_MARKER_AFTER);
    progress->stamp = marked_after(launch(WRITER, BUFFER, 0, STREAM_A))->head.entry;
    sync_stream(STREAM_A);
    launch(OPAQUE, BUFFER, 0, STREAM_A);
    hang_in(sync_context());
    assert_awaited("opaque");
}

TEST(a_fault_names_only_work_that_had_begun_and_not_finished)
{
    new_marked_program();
    reached(launch(WRITER, 0, 0, STREAM_A), TRACE_MARKER_AFTER);
    marked_after(launch(READER, BUFFER, 0, STREAM_A));
    launch(WRITER, 0, 0, STREAM_A);
    fault_in(sync_context());
    assert_suspects("reader");
    assert_says("why", "only kernel");
}

TEST(a_fault_between_sparse_markers_has_several_suspects)
{
    new_marked_program();
    reached(launch(READER, BUFFER, 0, STREAM_A), TRACE_MARKER_BEFORE);
    marked_after(launch(WRITER, BUFFER, 0, STREAM_A));
    launch(OPAQUE, OTHER_BUFFER, 0, STREAM_B);
    fault_in(sync_context());
    assert_suspects("writer, reader, opaque");
    assert_says("fix", "--markers all");
}

TEST(a_launch_that_only_returns_the_fault_is_no_suspect)
{
    new_marked_program();
    marked_after(reached(launch(READER, BUFFER, 0, STREAM_A), TRACE_MARKER_BEFORE));
    fault_in(launch(WRITER, 0, 0, STREAM_A));
    assert_suspects("reader");
}

TEST(markers_do_not_part_launches_of_two_threads_that_overlap)
{
    new_marked_program();
    launch(READER, BUFFER, 0, STREAM_A)->head.duration = 100;
    on_thread(WORKER);
    reached(launch(WRITER, OTHER_BUFFER, 0, STREAM_A), TRACE_MARKER_AFTER);
    fault_in(sync_context());
    assert_suspects("writer, reader");
}

TEST(markers_order_nothing)
{
    new_marked_program();
    reached(fill(BUFFER, STREAM_A), TRACE_MARKER_AFTER);
    reached(fill(BUFFER, STREAM_B), TRACE_MARKER_BEFORE);
    assert_findings(RACE);
}
