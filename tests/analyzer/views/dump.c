/* dump: its filters, --last, JSON Lines, and a reader that leaves early. */
#include "tests/analyzer/graph_calls.h"
#include "tests/analyzer/views/views.h"

static json_t *calls_in(struct outcome outcome)
{
    json_t *calls = json_array();

    ck_assert_int_eq(outcome.status, 0);
    for (char **line = g_strsplit(outcome.output, "\n", -1); *line && **line; line++)
        ck_assert_int_eq(json_array_append_new(calls, json_loads(*line, 0, NULL)), 0);
    return calls;
}

#define listed(...) calls_in(cudatrace("dump", "--format=jsonl", write_program(), __VA_ARGS__))

/* Tells the calls of a test apart, by a letter that poses as their duration. */
static void label(unsigned char letter, struct call *call)
{
    call->head.duration = letter;
}

static char *labels_of(const json_t *calls)
{
    GString *letters = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(calls); i++) {
        double seconds = json_real_value(json_at(json_array_get(calls, i), "seconds"));

        if (seconds > 0)
            g_string_append_c(letters, (char)(seconds * 1e9 / TRACE_DURATION_UNIT_NS + 0.5));
    }
    return letters->str;
}

static void build_mixed_program(void)
{
    new_program();
    name_thread(WORKER, "loader-1");
    name_stream(STREAM_B, "upload");
    label('a', fill(BUFFER, STREAM_A));
    label('b', launch(WRITER, BUFFER + 64, 0, STREAM_B));
    label('c', copy_sync(OTHER_BUFFER, PAGEABLE));
    on_thread(WORKER);
    label('d', copy_async(PINNED, BUFFER + 128, STREAM_B));
    label('e', launch(READER, OTHER_BUFFER, 0, PER_THREAD));
    label('f', release(BUFFER));
    label('g', destroy_stream(STREAM_A));
    label('h', create_stream(STREAM_A, 0));
    label('i', sync_stream(STREAM_A));
    label('j', with_memory("cuMemAlloc_v2", TRACE_OP_ALLOCATE, BUFFER, 16, TRACE_MEMORY_DEVICE));
    label('k', launch(WRITER, BUFFER, 0, LEGACY));
}

static const struct {
    const char *labels, *options[3];
} filters[] = {
    {"abc", {"--thread=101"}},
    {"defghijk", {"--thread=loader-1"}},
    {"abcdefghijk", {"--thread=thread 101", "--thread=loader*"}},
    {"ag", {"--stream=1"}},
    {"bd", {"--stream=stream 2"}},
    {"bd", {"--stream=upload"}},
    {"hi", {"--stream=6"}},
    {"aghi", {"--stream=0x100"}},
    {"ck", {"--stream=legacy"}},
    {"e", {"--stream=per-thread"}},
    {"cek", {"--stream=default"}},
    {"d", {"--stream=2", "--thread=102"}},
    {"c", {"--call=cuMemcpy"}},
    {"cd", {"--call=cuMemcpy*"}},
    {"fj", {"--call=cuMemAlloc", "--call=cuMemFree"}},
    {"abdfjk", {"--address=0x10000000"}},
    {"abdf", {"--address=0x10000fff"}},
    {"c", {"--address=0x40000800"}},
    {"b", {"--address=268435556", "--call=cuLaunchKernel"}},
    {"jk", {"--last=2"}},
    {"ek", {"--last=2", "--call=cuLaunchKernel"}},
    {"bek", {"--last=18446744073709551615", "--call=cuLaunchKernel"}},
};

TABLE_TEST(filters_select_calls, filters)
{
    build_mixed_program();
    ck_assert_str_eq(labels_of(listed(filters[row].options[0], filters[row].options[1])),
                     filters[row].labels);
}

TEST(streams_that_are_made_at_once_have_the_numbers_of_reports)
{
    new_program();

    struct call *slow = create_stream(NEW_STREAM, CU_STREAM_NON_BLOCKING);
    label('a', slow);
    on_thread(WORKER);
    label('b', create_stream(NEW_STREAM + 1, CU_STREAM_NON_BLOCKING));
    returns_here(slow);
    label('c', fill(BUFFER, NEW_STREAM));
    label('d', fill(BUFFER, NEW_STREAM + 1));

    assert_says("sites/1/place", "stream 7");
    ck_assert_str_eq(labels_of(listed("--stream=7")), "ac");
    ck_assert_str_eq(labels_of(listed("--last=4")), "abcd");
    assert_contains(cudatrace("dump", write_program()).output, "cuStreamCreate(stream=0x105 <stream 7>");
}

TEST(an_address_finds_graphs_and_only_the_rows_of_a_copy)
{
    new_program();
    instantiate_graph();

    struct call *node = launch(WRITER, BUFFER, 0, 0), *rows;
    as_node(FIRST_NODE, node);
    label('a', node);
    label('b', launch_graph(STREAM_A));
    label('c', rows = sized(copy_sync(OTHER_BUFFER, PAGEABLE), 16));
    rows->copy.height = 4;
    rows->copy.pitch[TRACE_SOURCE] = rows->copy.pitch[TRACE_TARGET] = 0x100;

    ck_assert_str_eq(labels_of(listed("--address=0x10000010")), "ab");
    ck_assert_str_eq(labels_of(listed("--address=0x4000030f")), "c");
    ck_assert_str_eq(labels_of(listed("--address=0x40000210")), "");
    ck_assert_int_eq(number_at(listed("--last=1"), "0/arguments/size"), 64);
}

static const char *const bad_values[] = {
    "--thread=", "--thread=-1", "--thread=1,2",     "--thread=99999999999", "--stream=0xzz",
    "--call=",   "--call=a,b",  "--address=buffer", "--address=0x",         "--address=0x1ffffffffffffffff",
    "--last=0",  "--last=x",    "--format=json"};

TABLE_TEST(a_bad_value_is_named, bad_values)
{
    new_program();

    struct outcome outcome = cudatrace("dump", write_program(), bad_values[row]);
    char **parts = g_strsplit(bad_values[row], "=", 2);

    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.errors, parts[0]);
    assert_contains(outcome.errors, g_strdup_printf("not '%s'", parts[1]));
}

TEST(a_filter_that_matches_nothing_says_so)
{
    build_mixed_program();

    char *path = write_program();
    ck_assert_str_eq(cudatrace("dump", path, "--stream=1", "--thread=101").errors, "");
    ck_assert_str_eq(cudatrace("dump", path, "--stream=1", "--stream=99", "--call=cuMemFree").errors,
                     "cudatrace: no call matches --stream 99\n");
    assert_contains(cudatrace("dump", path, "--stream=1", "--call=cuMemFree").errors, "all of these filters");
}

TEST(json_lines_are_structured)
{
    new_program();
    name_stream(STREAM_B, "upload");
    in_ranges("step;forward");
    launch(READER, UINT64_MAX, 7, STREAM_B);
    fails(copy_async(PINNED, BUFFER, STREAM_A), CUDA_ERROR_INVALID_VALUE);
    sync_stream(STREAM_B)->head.span = 0;

    json_t *calls = listed("--last=3", "--stacks");
    assert_json(json_at(calls, "0/arguments"),
                "{'kernel': 'reader(float const*, long)', 'grid': [1, 1, 1], 'block': [32, 1, 1],"
                " 'stream': '0x101', 'arguments': ['0xffffffffffffffff', '0x7']}");
    assert_json(json_at(calls, "0/stream"), "{'number': 2, 'kind': 'non-blocking', 'name': 'upload'}");
    assert_json(json_at(calls, "0/ranges"), "['step', 'forward']");
    ck_assert_str_eq(text_at(calls, "0/stack/0/module"), "synthetic");
    ck_assert_str_eq(text_at(calls, "1/result"), "CUDA_ERROR_INVALID_VALUE");
    ck_assert_str_eq(text_at(calls, "1/arguments/target_kind"), "pinned");
    ck_assert(json_is_true(json_at(calls, "2/unfinished")) && json_is_null(json_at(calls, "2/result")));
}

static const char *const readers[] = {"\"$0\" dump \"$1\"", "trap '' PIPE; \"$0\" dump \"$1\"",
                                      "\"$0\" dump --format=jsonl --last=9000 \"$1\"",
                                      "\"$0\" timeline \"$1\" -o -"};

TABLE_TEST(a_closed_pipe_ends_it_quietly, readers)
{
    new_program();
    for (int i = 0; i < 10000; i++)
        sync_context();

    char *script = g_strdup_printf("set -o pipefail; { %s; } | head -1", readers[row]);
    struct outcome outcome =
        run_program(STRINGS("bash", "-c", script, built_path("bin/cudatrace"), write_program()), NULL, NULL);

    ck_assert_str_eq(outcome.errors, "");
    ck_assert_int_eq(outcome.status, 0);
    ck_assert_str_ne(outcome.output, "");
}
