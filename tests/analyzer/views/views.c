/* What holds for dump, summary and timeline alike. */
#include "tests/analyzer/views/views.h"

#include <unistd.h>

#define HOSTILE "a\033[2J\n\"\\\xff\xc2\x9b</b>"

json_t *json_of(struct outcome outcome)
{
    json_t *value = json_loads(outcome.output, 0, NULL);

    ck_assert_msg(value && !outcome.status, "status %d: %.2000s", outcome.status, outcome.errors);
    return value;
}

static bool agrees(json_t *value, json_t *expected)
{
    const char *key;
    json_t *part;
    size_t index;

    if (!json_is_object(expected) && !json_is_array(expected))
        return json_equal(value, expected);
    json_object_foreach(expected, key, part)
    {
        if (!agrees(json_object_get(value, key), part))
            return false;
    }
    json_array_foreach (expected, index, part) {
        if (!agrees(json_array_get(value, index), part))
            return false;
    }
    return value && json_array_size(value) == json_array_size(expected);
}

void assert_json(json_t *value, const char *expected)
{
    json_t *wanted = json_loads(g_strdelimit(g_strdup(expected), "'", '"'), 0, NULL);

    ck_assert_msg(agrees(value, wanted), "%.2000s is not %s", json_dumps(value, JSON_ENCODE_ANY), expected);
}

static char *trace_with_hostile_names(void)
{
    enum {
        HOSTILE_KERNEL = INFERRED + 1
    };
    size_t size = trace_padded(sizeof(struct trace_kernel) + sizeof HOSTILE);
    struct trace_kernel *kernel = g_malloc0(size);

    kernel->head = (struct trace_definition){{size / 8, TRACE_KERNEL, 0}, HOSTILE_KERNEL};
    memcpy(kernel->parameters, HOSTILE, sizeof HOSTILE);
    new_program();
    add_definition(&kernel->head);
    strcpy(program_header()->program, HOSTILE);
    strcpy(program_header()->host, HOSTILE);
    name_thread(MAIN_THREAD, HOSTILE);
    name_stream(STREAM_A, HOSTILE);
    in_ranges(HOSTILE);
    launch((enum test_kernel)HOSTILE_KERNEL, 0, 0, STREAM_A);
    add_call(HOSTILE, TRACE_OP_OTHER, 0);
    return write_program();
}

static const struct {
    const char *command, *options[2], *shown;
} hostile_views[] = {
    {"dump", {"--stacks"}, "kernel=a?[2J?\"\\"},
    {"kernels", {NULL}, "a?[2J?\"\\"},
    {"summary", {NULL}, "thread 101 \"a?[2J?\"\\"},
    {"summary", {"--format=json"}, "a\\u001B[2J\\n\\\"\\\\\\uFFFD\\u009B"},
    {"dump", {"--format=jsonl", "--stacks"}, "\"kernel\":\"a\\u001B[2J\\n\\\"\\\\\\uFFFD\\u009B"},
    {"timeline", {NULL}, "\"name\":\"a\\u001B[2J\\n\\\"\\\\\\uFFFD\\u009B"},
};

TABLE_TEST(names_stay_text, hostile_views)
{
    struct outcome outcome = cudatrace(hostile_views[row].command, trace_with_hostile_names(),
                                       hostile_views[row].options[0], hostile_views[row].options[1]);

    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.output, hostile_views[row].shown);
    ck_assert(g_utf8_validate(outcome.output, -1, NULL));
    ck_assert(!strchr(outcome.output, '\033') && !strstr(outcome.output, "\xc2\x9b") &&
              !strstr(outcome.output, "J\n"));
}

static const char *const writers[] = {"summary", "timeline"};

TABLE_TEST(no_trace_is_overwritten, writers)
{
    new_program();

    char *trace = write_program(), *other = g_strconcat(write_program(), ".json", NULL);
    ck_assert_int_eq(link(trace, other), 0);
    for (const char *const *output = STRINGS(trace, other, "new.ctrace"); *output; output++) {
        struct outcome outcome = cudatrace(writers[row], trace, "-o", *output);

        ck_assert_int_eq(outcome.status, 2);
        assert_contains(outcome.errors, "would overwrite");
    }
    ck_assert_int_eq(cudatrace("analyze", trace).status, 0);
}

TABLE_TEST(bad_input_leaves_the_output_as_it_was, writers)
{
    char *output = g_build_filename(scratch_folder(), "out.json", NULL), *contents;

    ck_assert(g_file_set_contents(output, "earlier", -1, NULL));

    struct outcome outcome = cudatrace(writers[row], "missing.ctrace", "-o", output);
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, "missing.ctrace: No such file");
    ck_assert(g_file_get_contents(output, &contents, NULL, NULL));
    ck_assert_str_eq(contents, "earlier");
}

TABLE_TEST(a_full_disk_is_a_failure, writers)
{
    struct outcome outcome =
        cudatrace(writers[row], recorded_trace("torch_training.prefetch"), "-o", "/dev/full");

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, "No space left");
}

TEST(a_damaged_creation_does_not_count_as_a_use_of_the_stream_that_it_replaces)
{
    new_program();
    on_stream("cuStreamCreate", TRACE_OP_STREAM_CREATE, STREAM_A, 0)->head.flags |= TRACE_CALL_ASYNC;

    struct outcome outcome = cudatrace("summary", write_program());
    ck_assert_int_eq(outcome.status, 0);
    ck_assert_str_eq(outcome.errors, "");
}
