/* What the pictures of the HTML report hold. tests/integration/test_page.py has the page that draws them. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#define DATA_START "id=\"data\">"

static json_t *data_of(const char *page)
{
    const char *start = strstr(page, DATA_START);

    ck_assert_msg(start, "no data in: %.2000s", page);
    return json_loads(start + strlen(DATA_START), JSON_DISABLE_EOF_CHECK, NULL);
}

static json_t *page_on(const char *trace)
{
    struct outcome outcome = cudatrace("analyze", "--format", "html", trace);

    ck_assert_msg(outcome.status <= 1 && !*outcome.errors, "status %d: %.2000s", outcome.status,
                  outcome.errors);
    return data_of(outcome.output);
}

static json_t *first_picture(void)
{
    return json_at(page_on(write_program()), "findings/0/picture");
}

static json_t *row_of(json_t *picture, json_t *end)
{
    return json_array_get(json_at(picture, "rows"), number_at(end, "row"));
}

static bool is_kind(json_t *part, const char *kind)
{
    return g_str_equal(text_at(part, "kind"), kind);
}

/* The call, with "+" before a fix and "*" before one of the finding's sites; for a gap, its count. */
static void append_row(GString *text, json_t *row)
{
    if (is_kind(row, "gap")) {
        g_string_append_printf(text, "(%s%lld)", json_is_true(json_at(row, "lost")) ? "lost, " : "",
                               number_at(row, "calls") + number_at(row, "nodes"));
        return;
    }
    g_string_append(text, is_kind(row, "fix") ? "+" : json_array_size(json_at(row, "sites")) ? "*" : "");
    g_string_append(text, is_kind(row, "return") ? "return"
                          : is_kind(row, "node") ? "node"
                                                 : text_at(row, "call"));
}

static char *rows_of(json_t *picture)
{
    GString *text = g_string_new(NULL);
    json_t *row;
    size_t i;

    json_array_foreach (json_at(picture, "rows"), i, row) {
        g_string_append(text, i ? " " : "");
        append_row(text, row);
    }
    return g_string_free(text, FALSE);
}

static char *edges_of(json_t *picture, const char *kind)
{
    GString *text = g_string_new(NULL);
    json_t *edge;
    size_t i;

    json_array_foreach (json_at(picture, "edges"), i, edge) {
        if (!is_kind(edge, kind))
            continue;
        g_string_append(text, text->len ? "; " : "");
        append_row(text, row_of(picture, json_at(edge, "from")));
        g_string_append(text, " > ");
        append_row(text, row_of(picture, json_at(edge, "to")));
    }
    return g_string_free(text, FALSE);
}

TEST(a_race_gets_an_event_between_its_two_calls)
{
    new_program();
    fill(BUFFER, STREAM_A);
    copy_async(PINNED, BUFFER, STREAM_B);

    json_t *picture = first_picture();
    ck_assert_str_eq(rows_of(picture),
                     "(9) *cuMemAlloc (4) *cuMemsetD8Async +cuEventRecord +cuStreamWaitEvent *cuMemcpyAsync");
    ck_assert_str_eq(edges_of(picture, "missing"), "+cuEventRecord > +cuStreamWaitEvent");
    ck_assert_int_eq(number_at(picture, "rows/4/stream"), number_at(picture, "rows/3/stream"));
    ck_assert_int_eq(number_at(picture, "rows/5/stream"), number_at(picture, "rows/6/stream"));
    ck_assert_uint_eq(json_array_size(json_at(picture, "edges")), 1);
}

TEST(calls_far_apart_share_a_picture_and_the_rest_are_counted)
{
    new_program();
    fill(BUFFER, STREAM_A);
    for (int i = 0; i < 5000; i++)
        add_call("cuDeviceGetCount", TRACE_OP_OTHER, 0);
    copy_async(PINNED, BUFFER, STREAM_B);
    for (int i = 0; i < 9000; i++)
        add_call("cuDeviceGetCount", TRACE_OP_OTHER, 0);

    json_t *page = page_on(write_program());
    assert_contains(rows_of(json_at(page, "findings/0/picture")),
                    "*cuMemsetD8Async +cuEventRecord (5000) +cuStreamWaitEvent *cuMemcpyAsync (9000)");
    ck_assert_int_eq(number_at(page, "traces/0/events"), number_at(report_on_program(), "traces/0/events"));
}

TEST(a_wait_is_tied_to_its_own_record_however_far_back)
{
    new_program();
    record_on(EVENT, STREAM_A);
    record_on(EVENT, STREAM_C);
    for (int i = 0; i < 2000; i++)
        add_call("cuDeviceGetCount", TRACE_OP_OTHER, 0);
    fill(BUFFER, STREAM_A);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);

    json_t *picture = first_picture();
    assert_contains(rows_of(picture), "(5) cuEventRecord (2000) *cuMemsetD8Async");
    ck_assert_str_eq(edges_of(picture, "event"), "cuEventRecord > cuStreamWaitEvent");
}

TEST(an_unrecorded_event_and_a_query_that_fails_give_no_edge)
{
    new_program();
    fill(BUFFER, STREAM_A);
    fails(query_stream(STREAM_A), CUDA_ERROR_NOT_READY);
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);

    json_t *picture = first_picture();
    assert_contains(rows_of(picture), "cuStreamQuery *cuStreamWaitEvent");
    ck_assert_uint_eq(json_array_size(json_at(picture, "edges")), 1);
}

TEST(a_wait_that_returns_late_orders_nothing_before_its_return)
{
    new_program();
    fill(BUFFER, STREAM_A);
    struct call *wait = sync_stream(STREAM_A);
    on_thread(WORKER);
    fill(BUFFER, STREAM_B);
    returns_here(wait);

    json_t *picture = first_picture();
    ck_assert_str_eq(edges_of(picture, "host-wait"), "*cuMemsetD8Async > return");
    assert_contains(rows_of(picture), "+cuStreamSynchronize cuStreamSynchronize *cuMemsetD8Async return");
}

TEST(the_legacy_stream_is_ordered_with_blocking_streams_only)
{
    new_program();
    fill(OTHER_BUFFER, BLOCKING_A);
    fill(BUFFER, STREAM_A);
    copy_async(PINNED, BUFFER, LEGACY);

    json_t *picture = first_picture();
    ck_assert_str_eq(edges_of(picture, "legacy"), "cuMemsetD8Async > *cuMemcpyAsync");
    ck_assert_str_eq(edges_of(picture, "indirect"), "");
}

TEST(a_wait_that_is_not_promised_is_drawn_as_such)
{
    new_program();
    fill(BUFFER, STREAM_A);
    release(OTHER_BUFFER);
    fill(BUFFER, STREAM_B);

    json_t *picture = first_picture();
    assert_contains(edges_of(picture, "usual-wait"), "cuMemsetD8Async > *cuMemFree");
    ck_assert_str_eq(edges_of(picture, "host-wait"), "");
}

TEST(nodes_from_one_line_keep_their_own_branches)
{
    new_program();
    instantiate_graph();
    struct call *first = fill(BUFFER, 0);
    as_node(FIRST_NODE, first);
    as_node(SECOND_NODE, from_line_of(fill(BUFFER, 0), first));
    launch_graph(STREAM_A);

    json_t *picture = first_picture();
    ck_assert_str_eq(edges_of(picture, "graph"), "*cuGraphLaunch > *node; *cuGraphLaunch > *node");
    ck_assert_str_eq(edges_of(picture, "missing"), "*node > *node");
    ck_assert_int_ne(number_at(picture, "edges/0/from/lane"), number_at(picture, "edges/0/to/lane"));
}

TEST(what_the_ring_has_recycled_is_marked_as_lost)
{
    new_program();
    fill(OTHER_BUFFER, STREAM_A);
    wrap_here();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_contains(rows_of(first_picture()), "*cuMemAlloc (lost, 0) *cuMemsetD8Async +cuEventRecord");
}

TEST(a_stale_use_moves_the_free_behind_it)
{
    new_program();
    release(BUFFER);
    fails(with_stale_target(fill(BUFFER, STREAM_A)), CUDA_ERROR_INVALID_VALUE);

    json_t *picture = first_picture();
    assert_contains(rows_of(picture), "*cuMemFree *cuMemsetD8Async +cuMemFree");
    ck_assert_str_eq(text_at(picture, "rows/4/failure"), "CUDA_ERROR_INVALID_VALUE");
}

TEST(a_finding_that_gets_graver_gets_the_graver_picture)
{
    new_program();
    struct call *first = fill(BUFFER, STREAM_A);
    release(OTHER_BUFFER);
    struct call *second = fill(BUFFER, STREAM_B);
    sync_context();
    from_line_of(fill(BUFFER, STREAM_A), first);
    from_line_of(fill(BUFFER, STREAM_B), second);
    ck_assert_str_eq(edges_of(first_picture(), "usual-wait"), "");
}

/* The nth of the finding's sites, where it touches the memory. */
static json_t *end_of_site(json_t *picture, json_int_t site)
{
    json_t *row, *index;
    size_t i, j;

    json_array_foreach (json_at(picture, "rows"), i, row)
        json_array_foreach (json_at(row, "sites"), j, index)
            if (json_integer_value(index) == site)
                return json_pack("{si sO}", "row", (int)i, "lane",
                                 json_at(row, json_at(row, "stream") ? "stream" : "thread"));
    ck_abort_msg("site %lld has no row", site);
    return NULL;
}

/* Whether a reader who follows lanes and arrows downwards comes from one end to the other. */
static bool leads(json_t *picture, json_t *from, json_t *to, bool with_fix)
{
    bool is_reached[64] = {false}; /* each lane, at the row in hand */
    bool was_reached[256][G_N_ELEMENTS(is_reached)] = {0};

    for (json_int_t at = number_at(from, "row"); at <= number_at(to, "row"); at++) {
        json_t *row = json_array_get(json_at(picture, "rows"), at), *edge;
        size_t i;

        is_reached[number_at(from, "lane")] = true;
        json_array_foreach (json_at(picture, "edges"), i, edge) {
            json_int_t start = number_at(edge, "from/row"), lane = number_at(edge, "from/lane");

            if (number_at(edge, "to/row") == at && !is_kind(edge, "usual-wait") &&
                (with_fix || !is_kind(edge, "missing")))
                is_reached[number_at(edge, "to/lane")] |=
                    start == at ? is_reached[lane] : was_reached[start][lane];
        }
        if (json_at(row, "thread") && json_at(row, "stream"))
            is_reached[number_at(row, "stream")] |= is_reached[number_at(row, "thread")];
        memcpy(was_reached[at], is_reached, sizeof is_reached);
    }
    return is_reached[number_at(to, "lane")];
}

static bool is_race(json_t *finding)
{
    return g_strv_contains(STRINGS("stream-race", "host-read", "host-write", "timing-only",
                                   "free-while-in-use", "use-before-allocation"),
                           text_at(finding, "rule"));
}

static void assert_picture_agrees(json_t *finding)
{
    json_t *picture = json_at(finding, "picture"), *row;
    size_t i;

    json_array_foreach (json_at(picture, "rows"), i, row)
        if (is_kind(row, "fix") && !g_str_has_prefix(text_at(row, "place"), "move"))
            assert_contains(text_at(finding, "fix"), text_at(row, "call"));
    if (!is_race(finding))
        return;

    json_t *earlier = end_of_site(picture, 1), *later = end_of_site(picture, 0);
    /* A batch's copies race inside one stream, where no arrow would help. */
    if (number_at(earlier, "lane") == number_at(later, "lane") && strstr(rows_of(picture), "Batch")) {
        ck_assert_str_eq(edges_of(picture, "missing"), "");
        return;
    }
    ck_assert_msg(!leads(picture, earlier, later, false), "ordered already: %s", rows_of(picture));
    ck_assert_msg(leads(picture, earlier, later, true), "not ordered by the fix: %s", rows_of(picture));
}

TEST(in_every_recorded_race_only_the_fix_leads_from_one_access_to_the_other)
{
    g_autofree char *traces = g_canonicalize_filename("tests/traces", NULL);
    json_t *findings = json_at(page_on(traces), "findings"), *finding;
    size_t i, races = 0;

    json_array_foreach (findings, i, finding) {
        assert_picture_agrees(finding);
        races += is_race(finding);
    }
    ck_assert_uint_gt(races, 50);
}

static void add_random_call(GRand *random)
{
    static const uint64_t streams[] = {LEGACY, PER_THREAD, STREAM_A, STREAM_B, BLOCKING_A, BLOCKING_B};
    uint64_t stream = streams[g_rand_int_range(random, 0, G_N_ELEMENTS(streams))];
    uint64_t event = g_rand_boolean(random) ? EVENT : OTHER_EVENT;
    int choice = g_rand_int_range(random, 0, 12);

    on_thread(g_rand_int_range(random, 0, 4) ? MAIN_THREAD : WORKER);
    if (choice < 4)
        fill(choice % 2 ? BUFFER : OTHER_BUFFER, stream);
    else if (choice < 6)
        record_on(event, stream);
    else if (choice < 8)
        wait_event(stream, event);
    else if (choice == 8)
        sync_stream(stream);
    else if (choice == 9)
        sync_event(event);
    else if (choice == 10)
        copy_sync(PINNED, BUFFER);
    else
        launch_graph(stream);
}

REPEATED_TEST(and_so_in_random_programs, 8)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    json_t *finding;
    size_t i;

    new_program();
    instantiate_graph();
    as_node(FIRST_NODE, fill(BUFFER, 0));
    as_node(SECOND_NODE, fill(OTHER_BUFFER, 0));
    for (int call = 0; call < 600; call++)
        add_random_call(random);

    json_t *findings = json_at(page_on(write_program()), "findings");
    json_array_foreach (findings, i, finding)
        assert_picture_agrees(finding);
    ck_assert_uint_gt(i, 20);
}

TEST(run_draws_from_the_raw_trace_what_analyze_draws_from_the_packed_one)
{
    g_autofree char *folder = scratch_folder();
    g_autofree char *app = built_path("tests/apps/mutex_handover.shared");
    struct outcome outcome =
        cudatrace("run", "--dir", folder, "--format", "html", "-o", "-", app, "non_blocking");
    json_t *picture = json_at(data_of(outcome.output), "findings/0/picture");

    assert_contains(edges_of(picture, "missing"), "+cudaStreamSynchronize > *cudaMemcpyAsync");
    ck_assert(json_equal(picture, json_at(page_on(folder), "findings/0/picture")));
}
