/* Recorded stacks equal those of glibc's backtrace. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

#include <inttypes.h>

enum {
    MOST_FRAMES = 64
};

static char *describe_frame(const struct trace *trace, uint64_t frame)
{
    const struct trace_module *module = trace_module(trace, trace_frame_module(frame));

    return g_strdup_printf("%s %" PRIx64, module ? basename(module->path) : "?", trace_frame_address(frame));
}

static const uint64_t *stack_of_wait(const struct recording *recording, size_t *count)
{
    return trace_stack(recording->trace, next_call_of(recording, TRACE_OP_CONTEXT_SYNC)->head.stack, count);
}

static void assert_frames(const struct trace *trace, const uint64_t *frames, size_t count,
                          char *const *expected)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *frame = describe_frame(trace, frames[i]);

        ck_assert_str_eq(frame, expected[i]);
    }
}

static const struct probe shapes[] = {
    {"shared", "optimized_frames", NULL}, {"shared", "frame_pointers", NULL},
    {"shared", "realigned_frame", NULL},  {"shared", "thread_stack", NULL},
    {"shared", "coroutine_stack", NULL},  {"shared", "runtime_frames", NULL},
    {"shared", "very_deep_stack", NULL},
};

TABLE_TEST(stack_starts_at_the_programs_call, shapes)
{
    struct recording recording = record(shapes[row]);
    g_autoptr(GPtrArray) callers = printed_lines(&recording, "frame");
    size_t count;
    const uint64_t *frames = stack_of_wait(&recording, &count);
    const struct trace_module *innermost = trace_module(recording.trace, trace_frame_module(frames[0]));

    ck_assert_str_eq(basename(innermost->path), "shared");
    ck_assert_uint_eq(count, MIN(callers->len + 1, MOST_FRAMES));
    assert_frames(recording.trace, frames + 1, count - 1, (char **)callers->pdata);
}

TEST(similar_stacks_are_told_apart)
{
    struct recording recording = record((struct probe){"shared", "many_similar_stacks", NULL});
    g_autoptr(GPtrArray) callers = printed_lines(&recording, "frame");
    size_t compared = 0;

    while (compared < callers->len) {
        size_t count;
        const uint64_t *frames = stack_of_wait(&recording, &count);

        ck_assert_uint_le(compared + count - 1, callers->len);
        assert_frames(recording.trace, frames + 1, count - 1, (char **)callers->pdata + compared);
        compared += count - 1;
    }
    ck_assert_uint_gt(compared, 15000);
}

TEST(stack_leads_through_a_static_runtime)
{
    struct recording recording = record((struct probe){"static", "runtime_frames", NULL});
    g_autoptr(GPtrArray) callers = printed_lines(&recording, "frame");
    size_t count;
    const uint64_t *frames = stack_of_wait(&recording, &count);

    ck_assert_uint_gt(count, callers->len + 1);
    assert_frames(recording.trace, frames + count - callers->len, callers->len, (char **)callers->pdata);
}

TEST(modules_carry_their_build_id)
{
    struct recording recording = record((struct probe){"shared", "one_call", NULL});
    const GPtrArray *modules = trace_definitions(recording.trace, TRACE_MODULE);

    ck_assert_uint_eq(modules->len, 2);
    for (guint i = 0; i < modules->len; i++) {
        const struct trace_module *module = modules->pdata[i];
        struct outcome notes = run_program(STRINGS("readelf", "--notes", module->path), NULL, NULL);
        g_autoptr(GString) line = g_string_new("Build ID: ");

        for (uint32_t at = 0; at < module->build_id_size; at++)
            g_string_append_printf(line, "%02x", module->build_id[at]);
        g_string_append_c(line, '\n');
        assert_contains(notes.output, line->str);
    }
}
